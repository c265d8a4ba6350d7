package monitoringconfig

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/redact"
)

// suggest says what to do about an unknown key, the last of path.
func (c *checker) suggest(path []string, known fields) string {
	written := redact.Key(path[len(path)-1])
	other, otherName := UserWorkload, "user-workload-monitoring-config"
	if c.scope == UserWorkload {
		other, otherName = Platform, "cluster-monitoring-config"
	}
	s, listed := configs[other].fields[written]
	misplaced := len(path) == 1 && listed && s.existsIn(c.release)
	switch name := c.nearest(written, known); {
	case name != "" && misplaced:
		return "Spell it " + name + ", or move it to the ConfigMap " + otherName + "."
	case name != "":
		return "Spell it " + name + ", or remove it."
	case misplaced:
		return "Move it to the ConfigMap " + otherName + ", or remove it."
	}
	return "Remove it, or correct its name or indentation."
}

// nearest returns the key of this release that name is likely a typo of, if any.
func (c *checker) nearest(name string, known fields) string {
	best, limit := "", min(len(name)/3, 4)+1
	for _, key := range slices.Sorted(maps.Keys(known)) {
		if !known[key].existsIn(c.release) {
			continue
		}
		if d := distance(strings.ToLower(name), strings.ToLower(key)); d < limit {
			best, limit = key, d
		}
	}
	return best
}

// distance counts the bytes to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

var (
	listIndex = regexp.MustCompile(`^\[\d+\]$`)
	plainKey  = regexp.MustCompile(`^[\w/-]+$`)
)

// pathText joins a path, quoting the keys that hold dots or could upset a terminal.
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
