// Package filter has two operations that package slices lacks.
package filter

import "slices"

// Where returns the items that pass a test in a new slice, or nil if none does.
func Where[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// AppendNew appends each item that the slice does not already contain.
func AppendNew[T comparable](to []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(to, item) {
			to = append(to, item)
		}
	}
	return to
}
