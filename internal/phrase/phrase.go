// Package phrase formats the parts of messages: counts, lists, spelling suggestions and shell commands.
package phrase

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Count returns "1 pod" or "2 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List returns "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Some formats a list that may be long, as "a, b, c and 2 more".
func Some(items []string) string {
	const shown = 3
	if len(items) <= shown+1 {
		return List(items)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Names returns the names of objects.
func Names[T interface{ GetName() string }](objects []T) []string {
	names := make([]string, len(objects))
	for i, o := range objects {
		names[i] = o.GetName()
	}
	return names
}

// Taints lists taints as `oc adm taint` spells them.
func Taints(taints []corev1.Taint) string {
	items := make([]string, len(taints))
	for i, t := range taints {
		items[i] = t.ToString()
	}
	return List(items)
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
