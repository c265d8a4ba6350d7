package monitoringconfig

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/redact"
)

// suggest returns the fix for an unknown key, which is the last element of path.
func (c *checker) suggest(path []string, known fields) string {
	written := redact.Key(path[len(path)-1])
	other, otherName := UserWorkload, "user-workload-monitoring-config"
	if c.scope == UserWorkload {
		other, otherName = Platform, "cluster-monitoring-config"
	}
	s, listed := configs[other].fields[written]
	misplaced := len(path) == 1 && listed && s.existsIn(c.release)
	candidates := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(key string) bool { return !known[key].existsIn(c.release) })
	switch name := phrase.Suggest(written, candidates); {
	case name != "" && misplaced:
		return "Spell it " + name + ", or move it to the ConfigMap " + otherName + "."
	case name != "":
		return "Spell it " + name + ", or remove it."
	case misplaced:
		return "Move it to the ConfigMap " + otherName + ", or remove it."
	}
	return "Remove it, or correct its name or indentation."
}

var (
	listIndex = regexp.MustCompile(`^\[\d+\]$`)
	plainKey  = regexp.MustCompile(`^[\w/-]+$`)
)

// pathText joins a path, quoting the keys that contain dots or control characters.
func pathText(path []string) string {
	var b strings.Builder
	for i, name := range path {
		if !listIndex.MatchString(name) {
			if i > 0 {
				b.WriteByte('.')
			}
			if name = redact.Key(name); !plainKey.MatchString(name) {
				name = strconv.QuoteToASCII(name)
			}
		}
		b.WriteString(name)
	}
	return b.String()
}
