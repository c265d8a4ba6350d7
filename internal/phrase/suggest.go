package phrase

import "strings"

// Suggest accepts one typo for every lettersPerTypo letters of a word, but at least one and at most maxTypos.
const (
	lettersPerTypo = 3
	maxTypos       = 3
)

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// Suggest returns the known word that word is most likely a misspelling of, or "" if none is similar enough. It ignores
// case and separators. Of two equally similar words, it returns the first.
func Suggest(word string, known []string) string {
	typed := normalize(word)
	var nearest string
	var leastDistance int
	for _, candidate := range known {
		other := normalize(candidate)
		shorter := min(len(typed), len(other))
		allowed := min(maxTypos, max(1, shorter/lettersPerTypo))
		if len(typed) == 0 || len(typed) > len(other)+allowed {
			continue
		}
		if d := distance(typed, other); d <= allowed && (nearest == "" || d < leastDistance) {
			nearest, leastDistance = candidate, d
		}
	}
	return nearest
}

func normalize(word string) []rune { return []rune(separators.Replace(strings.ToLower(word))) }

// distance returns the number of insertions, deletions, substitutions and swaps of adjacent letters that turn a into b.
func distance(a, b []rune) int {
	// d[i][j] is the distance between the first i letters of a and the first j letters of b.
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
