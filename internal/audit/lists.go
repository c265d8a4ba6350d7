package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// every reports whether all items pass the test, which is true of an empty slice.
func every[T any](items []T, test func(T) bool) bool { return !slices.ContainsFunc(items, not(test)) }

func not[T any](test func(T) bool) func(T) bool { return func(item T) bool { return !test(item) } }

func nodeNames(nodes []*corev1.Node) string { return phrase.ShortList(phrase.Names(nodes)) }

// shortenClauses shortens a long list of clauses to its first items and a count of the rest.
func shortenClauses(items []string) []string {
	const maxShown = 4
	if shown, rest := lists.Shorten(items, maxShown); rest != nil {
		return append(slices.Clip(shown), fmt.Sprintf("and %d more", len(rest)))
	}
	return items
}

// capitalize turns a clause that starts with an ASCII letter into the start of a sentence.
func capitalize(clause string) string {
	first := min(1, len(clause))
	return strings.ToUpper(clause[:first]) + clause[first:]
}
