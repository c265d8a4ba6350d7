// Package filter selects items of slices, in ways that package slices lacks.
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

// First returns the first item that passes a test, and whether there is one.
func First[T any](items []T, test func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, test); i >= 0 {
		return items[i], true
	}
	return item, false
}

// Count returns the number of items that pass a test.
func Count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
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
