// Package phrase formats the parts of messages: counts, lists, spelling suggestions and shell commands.
package phrase

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/lists"
)

// Count returns "1 pod" or "2 pods".
func Count(n int, noun string) string { return fmt.Sprintf("%d %s", n, Plural(n, noun, noun+"s")) }

// Plural returns the form of a word that agrees with a count, such as "is" or "are".
func Plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// NumberOr formats a number that may not be known.
func NumberOr(n *int, ifUnknown string) string {
	if n == nil {
		return ifUnknown
	}
	return strconv.Itoa(*n)
}

// List returns "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// ShortList formats a list that may be long, as "a, b, c and 2 more".
func ShortList(items []string) string {
	const maxShown = 3
	shown, rest := lists.Shorten(items, maxShown)
	if len(rest) == 0 {
		return List(items)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(rest))
}

// Names returns the names of objects.
func Names[T interface{ GetName() string }](objects []T) []string {
	return lists.Map(objects, T.GetName)
}

// Taints lists taints as `oc adm taint` spells them.
func Taints(taints []corev1.Taint) string {
	return List(lists.Map(taints, func(t corev1.Taint) string { return t.ToString() }))
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command joins arguments into a POSIX shell command, and quotes those that need it.
func Command(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if !shellSafe.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// EndSentence ends text from another source, such as an error, with exactly one full stop.
func EndSentence(text string) string { return strings.TrimRight(text, ". \n") + "." }

// DidYouMean returns the end of a message about a mistyped word, or "" if no known word is close to it.
func DidYouMean(word string, known []string) string {
	if near := Suggest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// Range formats a count that has a lower bound and perhaps an upper bound: "4", "4–6" or "at least 4".
func Range(lower, upper *int) string {
	switch {
	case lower == nil:
		return "unknown"
	case upper == nil:
		return fmt.Sprintf("at least %d", *lower)
	case *upper > *lower:
		return fmt.Sprintf("%d–%d", *lower, *upper)
	default:
		return strconv.Itoa(*lower)
	}
}
