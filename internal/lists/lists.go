// Package lists has the functions on slices that package slices lacks: it maps, filters and groups them.
package lists

import "slices"

// Map applies a function to each item. The result is never nil, so it is never null in JSON.
func Map[T, U any](items []T, f func(T) U) []U {
	mapped := make([]U, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

// FlatMap concatenates the results of a function for each item. It returns nil if they are all empty.
func FlatMap[T, U any](items []T, f func(T) []U) []U { return slices.Concat(Map(items, f)...) }

// GroupBy gathers the items that have the same key. The groups are in the order of their first items.
func GroupBy[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// GroupAdjacent starts a new group wherever the key changes, so it never reorders the items.
func GroupAdjacent[T any, K comparable](items []T, key func(T) K) (groups [][]T) {
	for i, item := range items {
		if i == 0 || key(item) != key(items[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], item)
	}
	return groups
}

// Shorten splits a list into the first n items and the rest. It does not split off a single item, because "and 1 more"
// takes as much space as the item.
func Shorten[T any](items []T, n int) (shown, rest []T) {
	if len(items) <= n+1 {
		return items, nil
	}
	return items[:n], items[n:]
}

// Filter returns the items that pass a test in a new slice, or nil if none does.
func Filter[T any](items []T, test func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if test(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that passes a test, and whether there is one.
func Find[T any](items []T, test func(T) bool) (item T, found bool) {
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

// AppendUnique appends each item that the slice does not already contain.
func AppendUnique[T comparable](to []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(to, item) {
			to = append(to, item)
		}
	}
	return to
}
