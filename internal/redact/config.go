package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// hiddenNumber replaces a number in YAML text, and hiddenInteger is its parsed value. The placeholder must be a number too,
// so that validation gives the same result.
const (
	hiddenNumber  = "999999999"
	hiddenInteger = int64(999999999)
)

// These keys of the monitoring configurations hold no credential. They are in lower case because older versions of the
// monitoring operator ignore case.
var (
	// The values of publicBlocks are kept, with everything nested in them.
	publicBlocks = strings.Fields(`nodeselector tolerations topologyspreadconstraints resources volumeclaimtemplate
		externallabels writerelabelconfigs queueconfig metadataconfig collectors additionalresourcelabels`)
	// The values of publicValues are kept unless they look like a credential. "name" and "key" are safe, because they only
	// refer to a Secret.
	publicValues = strings.Fields(`retention retentionsize loglevel profile collectionprofile enforcedbodysizelimit
		querylogfile evaluationinterval scrapeinterval remotetimeout timeout messageversion apiversion pathprefix scheme
		staticconfigs servername bearertokenfile secrets name key type region scopes noproxy hostport clusterid
		ignorednetworkdevices namespaceswithoutlabelenforcement`)
	// The values of publicURLs are kept if they consist of a host and a path of ordinary words, not random tokens.
	publicURLs = strings.Fields(`url proxyurl tokenurl httpproxy httpsproxy telemeterserverurl`)
	// The values inside freeFormMaps are always hidden. The user chooses their keys, so a key does not show whether its
	// value is a credential.
	freeFormMaps = strings.Fields(`headers endpointparams proxyconnectheader`)

	plainURL = regexp.MustCompile(`^(?:https?://)?[\w.:\[\]-]*((?:/[\w-]*)*)$`)
	// yamlBoolean matches the words that YAML 1.1, and therefore Kubernetes, reads as true or false.
	yamlBoolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|true|false)$`)
)

// MaskConfig hides possible credentials in a monitoring configuration: every string that is not under a key known to be safe, and
// every comment that has anything but ordinary words (see isProse). Keys, types and line numbers are kept, so the result has
// the same node placement and the same validation errors.
func MaskConfig(text string) string { return new(masker).maskConfig("", text) }

// maskConfig masks a whole configuration, which may be invalid. location is the field that holds the text.
func (m *masker) maskConfig(location, text string) string {
	if _, err := yamldoc.Parse(text); err != nil {
		masked := maskInvalidYAML(text, err)
		if masked != text {
			m.found = append(m.found, Credential{Key: location, value: text})
		}
		return masked
	}
	return m.maskYAML(location, nil, text)
}

// maskYAML masks a fragment of a configuration. location is the field that holds the text, and path is the position of the fragment
// within the configuration.
func (m *masker) maskYAML(location string, path []string, text string) string {
	tokens, err := yamldoc.Tokenize(text)
	if err != nil {
		return Hidden
	}
	w := configWalker{public: map[*yaml.Node]bool{}, replaced: map[*yaml.Node]string{}}
	w.findPublic(tokens.Root, path)
	w.visit(tokens.Root, path, func(path []string, value string) {
		m.found = append(m.found, Credential{Key: location + "[" + formatPath(path) + "]", value: value})
	})
	return tokens.Replace(w.replaced, func(comment string, line int) string {
		if isProse(comment) {
			return comment
		}
		key := fmt.Sprintf("%s[the comment on line %d]", location, line)
		m.found = append(m.found, Credential{Key: key, Comment: true, value: comment})
		return hiddenComment
	})
}

const hiddenComment = "# " + Hidden

// configWalker chooses the scalars of a configuration to hide.
type configWalker struct {
	// public has the YAML nodes that are inside one of publicBlocks, directly or through an alias.
	public map[*yaml.Node]bool
	// replaced has the placeholder for each scalar that must be hidden.
	replaced map[*yaml.Node]string
}

// findPublic marks the nodes at or below n that are inside one of publicBlocks. path is the position of n.
func (w configWalker) findPublic(n *yaml.Node, path []string) {
	if containsAnyKey(path, publicBlocks) && !slices.ContainsFunc(path, isCredentialName) {
		w.markPublic(n)
		return
	}
	for i, child := range n.Content {
		w.findPublic(child, childPath(n, i, path))
	}
}

// markPublic marks n, everything in it, and everything that its aliases refer to.
func (w configWalker) markPublic(n *yaml.Node) {
	if w.public[n] {
		return
	}
	w.public[n] = true
	if n.Alias != nil {
		w.markPublic(n.Alias)
	}
	for _, child := range n.Content {
		w.markPublic(child)
	}
}

// visit chooses a placeholder for each scalar at or below n that may be a credential, and calls found for that scalar.
func (w configWalker) visit(n *yaml.Node, path []string, found func(path []string, value string)) {
	if w.public[n] {
		return
	}
	for i, child := range n.Content {
		if isKey := n.Kind == yaml.MappingNode && i%2 == 0; !isKey {
			w.visit(child, childPath(n, i, path), found)
		} else if key := MaskKey(child.Value); key != child.Value {
			w.replaced[child] = strconv.Quote(key)
			found(childPath(n, i+1, path), child.Value)
		}
	}
	if n.Kind != yaml.ScalarNode || isPublic(n, path) {
		return
	}
	found(path, n.Value)
	switch {
	case isNumber(n):
		w.replaced[n] = hiddenNumber
	case n.Style == yaml.DoubleQuotedStyle: // Keep the quotes, because the text may be JSON.
		w.replaced[n] = strconv.Quote(Hidden)
	default:
		w.replaced[n] = Hidden
	}
}

// childPath returns the path of a node's child. A key has the path of its mapping.
func childPath(n *yaml.Node, i int, path []string) []string {
	switch {
	case n.Kind == yaml.SequenceNode:
		return append(slices.Clip(path), indexSegment(i))
	case i%2 == 1:
		return append(slices.Clip(path), MaskKey(n.Content[i-1].Value))
	}
	return path
}

func isNumber(n *yaml.Node) bool { return n.ShortTag() == "!!int" || n.ShortTag() == "!!float" }

// isPublic reports whether the scalar at a path is known not to be a credential.
func isPublic(n *yaml.Node, path []string) bool {
	var key string // For a list item, this is the key of the list.
	for _, name := range path {
		if !isIndexSegment(name) {
			key = name
		}
	}
	switch tag := n.ShortTag(); {
	case !strings.HasPrefix(tag, "!!"): // A password that starts with "!" is read as a tag.
		return false
	case tag == "!!null", n.Value == "", isPlaceholder(n.Value), n.Style == 0 && yamlBoolean.MatchString(n.Value):
		return true
	case containsAnyKey(path, freeFormMaps):
		return false
	case isNumber(n):
		return !isCredentialName(key)
	case containsAnyKey([]string{key}, publicURLs):
		m := plainURL.FindStringSubmatch(n.Value)
		return m != nil && arePlainWords(m[1])
	}
	return containsAnyKey([]string{key}, publicValues) && MaskText(n.Value) == n.Value
}

func isPlaceholder(value string) bool { return value == Hidden || value == hiddenNumber }

// containsAnyKey reports whether a path has one of the keys, which must be in lower case. It ignores the case of the path.
func containsAnyKey(path, keys []string) bool {
	return slices.ContainsFunc(path, func(name string) bool { return slices.Contains(keys, strings.ToLower(name)) })
}

var (
	anyWord           = regexp.MustCompile(`[\pL\pN]+`)
	suspiciousComment = regexp.MustCompile(`(?i)` + credentialWords + `|\b(?:keys?|headers?|pass|login)\b|[=@]|(?:\w+[-_+]){3}`)
)

// isProse reports whether a comment consists of plain words, none of which suggests a credential.
func isProse(comment string) bool {
	return !suspiciousComment.MatchString(comment) && arePlainWords(comment)
}

func arePlainWords(text string) bool {
	return !slices.ContainsFunc(anyWord.FindAllString(text, -1), func(w string) bool { return !plainWord.MatchString(w) })
}

// yamlWord matches a run of text that is neither white space nor YAML punctuation. It also matches simple escapes and standard
// tags, which maskInvalidYAML keeps.
var yamlWord = regexp.MustCompile(`\\[^xuU]|!!(?:int|float|bool|null|timestamp)\b|[^\s\x60:,'"#&*!|>%@{}\[\]\\?<.-]+`)

// hiddenWord, followed by a number, replaces a word in invalid YAML. Unlike Hidden, it is valid as the name of an anchor.
const hiddenWord = "hidden"

// maskInvalidYAML masks a text that cannot be parsed. Keys cannot be told from credentials in such a text, so it replaces
// every word. It keeps the punctuation, so that the parser fails with parseErr, as it did for the original. If the error
// changes, it hides the whole text.
func maskInvalidYAML(text string, parseErr error) string {
	placeholders := map[string]string{}
	masked := yamlWord.ReplaceAllStringFunc(text, func(w string) string {
		if w[0] == '\\' || w[0] == '!' {
			return w
		}
		if placeholders[w] == "" {
			placeholders[w] = hiddenWord + strconv.Itoa(len(placeholders))
		}
		return placeholders[w]
	})
	if _, err := yamldoc.Parse(masked); err != nil && err.Error() == parseErr.Error() {
		return masked
	}
	return Hidden
}
