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

// fixForUnknownKey returns the fix for an unknown key, which is the last element of path.
func (c *checker) fixForUnknownKey(path []string, known fields) string {
	written := redact.MaskKey(path[len(path)-1])
	otherScope, otherConfigMap := UserWorkload, "user-workload-monitoring-config"
	if c.scope == UserWorkload {
		otherScope, otherConfigMap = Platform, "cluster-monitoring-config"
	}
	s, listed := configs[otherScope].fields[written]
	belongsInOtherConfigMap := len(path) == 1 && listed && s.existsIn(c.release)
	candidates := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(key string) bool { return !known[key].existsIn(c.release) })
	switch name := phrase.Suggest(written, candidates); {
	case name != "" && belongsInOtherConfigMap:
		return "Spell it " + name + ", or move it to the ConfigMap " + otherConfigMap + "."
	case name != "":
		return "Spell it " + name + ", or remove it."
	case belongsInOtherConfigMap:
		return "Move it to the ConfigMap " + otherConfigMap + ", or remove it."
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
			name = redact.MaskKey(name)
			if !plainKey.MatchString(name) {
				name = strconv.QuoteToASCII(name)
			}
		}
		b.WriteString(name)
	}
	return b.String()
}
