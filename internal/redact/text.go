// Package redact hides credentials in what oc-infra prints or saves: messages, monitoring configurations and objects.
//
// Every function returns its input unchanged if there is nothing to hide, and changes nothing on a second pass.
// docs/credentials.md says where each function is used.
package redact

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Hidden is the placeholder that replaces a hidden value.
const Hidden = "(hidden)"

const credentialWords = `passw(?:or)?d|passphrase|pwd|token|secret|credential|authorization|bearer|cookie|signature|` +
	`(?:api|access|account|private|licen[sc]e)[_ -]?key`

var (
	credentialWord = regexp.MustCompile(`(?i)` + credentialWords)
	// credentialWordStems has a substring of each of credentialWords. A substring search is much faster than the regular expression,
	// which matters in a snapshot of many pods.
	credentialWordStems = strings.Fields("pass pwd token secret credential authorization bearer cookie signature key")
	// referenceName matches the name of a field that only says where a credential is stored, such as secretName.
	referenceName = regexp.MustCompile(`(?:Name|Namespace|File|Path|U[Rr][Ll])$`)

	// userinfo matches the "user:password@" of a URL, even with an unescaped "/" or "@", or with no scheme (a proxy
	// address). Group 1 is the "://". Group 2 or 3 matches if the "@" starts the digest of an image instead.
	userinfo       = regexp.MustCompile(`(://)(?:[^\s/:"]*:[^\s"]*|[^\s/"]+)@(sha256:)?|[\w.%-]+:[^\s/"]+@(sha256:)?`)
	urlQuery       = regexp.MustCompile(`://[^\s"'?]*\?[^\s"'\\]+`)
	queryParameter = regexp.MustCompile(`([?&][^=&]*=)([^&]+)`)
	// bareToken matches an OpenShift OAuth token, or a JSON Web Token such as a service account's.
	bareToken = regexp.MustCompile(`sha256~[\w-]+|eyJ[\w-]+\.[\w-]+\.[\w-]*`)

	// quotedObject matches an object that a message quotes, as JSON or as Go prints a map, up to the last bracket.
	quotedObject = regexp.MustCompile(`(?s)\{\s*\\*"(?:apiVersion|kind|metadata|spec|data)\\*"\s*:(?:.*\}|.*)|` +
		`map\[(?:apiVersion|kind|metadata|spec|data|config\.yaml):(?:.*\]|.*)`)
	// authScheme matches the value of an Authorization header.
	authScheme = regexp.MustCompile(`\b((?:Bearer|Basic) )([^\s"',}\\]+)`)
	// credentialAssignment matches a label such as "--token " or "password:", and the value after it.
	credentialAssignment = regexp.MustCompile(`(?i)(--[\w-]*(?:` + credentialWords + `) |` +
		`(?:` + credentialWords + `)s?(?:\\*["'])?(?:\s*=|:)\s*)` +
		`(\\*"[^"]*"|'[^']*'|[^\s"',;&{}\[\]\\]+)`)

	// plainWord matches a word that is unlikely to be a credential: prose, camel case, an abbreviation or a small quantity.
	plainWord = regexp.MustCompile(`^(?:\p{Lu}?\p{Ll}{1,19}(?:\p{Lu}\p{Ll}{2,15}|K8s){0,5}|\p{Lu}{1,4}s?|k8s|v?\d{1,4}[A-Za-z]{0,3})$`)
)

func hasCredentialWord(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(credentialWordStems, func(stem string) bool { return strings.Contains(lower, stem) }) &&
		credentialWord.MatchString(text)
}

// isCredentialName reports whether a field's name says that it holds a credential.
func isCredentialName(name string) bool {
	return strings.EqualFold(name, "headers") || hasCredentialWord(name) && !referenceName.MatchString(name)
}

// MaskURLs hides the user, password and query values of the URLs in a text, and tokens of well-known forms. It changes no other
// word, so it is safe to use on oc-infra's own messages.
func MaskURLs(text string) string {
	// This is a fast path: every match of userinfo, urlQuery or bareToken has one of these characters.
	if !strings.ContainsAny(text, "@?~J") {
		return text
	}
	text = replaceMatches(userinfo, text, func(m []string) string {
		if m[2] != "" || m[3] != "" { // This is an image reference with a digest.
			return m[0]
		}
		return m[1] + Hidden + "@"
	})
	text = urlQuery.ReplaceAllStringFunc(text, hideQueryValues)
	return bareToken.ReplaceAllString(text, Hidden)
}

// hideQueryValues hides the values in a URL's query, except for small numbers and durations such as timeout=30s.
func hideQueryValues(url string) string {
	address := strings.TrimRight(url, ":,.;")
	punctuation := url[len(address):] // This belongs to the sentence around the URL.
	masked := replaceMatches(queryParameter, address, func(m []string) string {
		name, value := m[1], m[2]
		if _, err := strconv.ParseUint(strings.TrimSuffix(value, "s"), 10, 16); err == nil && !isCredentialName(name) {
			return m[0]
		}
		return name + Hidden
	})
	return masked + punctuation
}

// MaskText hides possible credentials in text that another program wrote, such as the message of a condition. It hides everything
// that MaskURLs hides, quoted objects, and the value after a word such as "password:".
func MaskText(text string) string {
	if strings.ContainsAny(text, "{[") {
		text = quotedObject.ReplaceAllString(text, Hidden)
	}
	text = MaskURLs(text)
	if !hasCredentialWord(text) && !strings.Contains(text, "Basic ") {
		return text
	}
	text = replaceMatches(authScheme, text, func(m []string) string {
		if plainWord.MatchString(m[2]) {
			return m[0]
		}
		return m[1] + Hidden
	})
	return replaceMatches(credentialAssignment, text, func(m []string) string {
		label, value := m[1], m[2]
		// In "cannot get a token: connection refused", the colon only joins two clauses. "secrets: " starts a list of names.
		prose := strings.HasSuffix(label, " ") && plainWord.MatchString(strings.TrimRight(value, ":.")) || label == "secrets: "
		if prose || strings.HasPrefix(value, Hidden) {
			return m[0]
		}
		return label + Hidden
	})
}

// minQuotedLength keeps a short value, such as a header's "1", from being replaced all over a message.
const minQuotedLength = 4

// MaskResponse is like MaskText, for the API server's response to a write. An admission webhook may quote any part of the written
// objects, so it also hides every value that MaskObject would hide in them, wherever it appears in the text.
func MaskResponse(text string, objects ...map[string]any) string {
	var values []string
	for _, object := range objects {
		for _, c := range Find(object) {
			// The response may have the value as it is, with escapes, or only some of its words.
			quoted := strconv.Quote(c.value)
			values = append(values, c.value, quoted[1:len(quoted)-1])
			values = slices.AppendSeq(values, strings.FieldsFuncSeq(c.value, isSeparator))
		}
	}
	// Replace the longest values first, because a shorter value may be part of a longer one.
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	text = MaskText(text)
	for _, value := range values {
		if len(value) >= minQuotedLength && !plainWord.MatchString(value) {
			text = strings.ReplaceAll(text, value, Hidden)
		}
	}
	return text
}

func isSeparator(r rune) bool { return strings.ContainsRune(" \t\r\n\"',{}", r) }

// keyAndValue matches a key such as "token:abc", which YAML reads as one word because the space is missing.
var keyAndValue = regexp.MustCompile(`(?s)^([^:= ]*[:= ]).+`)

// MaskKey hides the value in a mistyped YAML key: "token:abc" becomes "token:(hidden)".
func MaskKey(name string) string { return keyAndValue.ReplaceAllString(name, "${1}"+Hidden) }

func replaceMatches(pattern *regexp.Regexp, text string, with func(submatches []string) string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string { return with(pattern.FindStringSubmatch(match)) })
}
