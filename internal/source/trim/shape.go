// Package trim removes the fields that oc-infra does not need from objects. That bounds memory on large clusters, and keeps
// environment variables and unrelated annotations out of reports. Each kind has one Shape, which applies to YAML, JSON and
// protobuf input.
package trim

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Shape says which parts of a value to keep. A nil Shape keeps everything, and a list's Shape applies to each item.
type Shape struct {
	fields fields
	// keeps reports whether to keep a key that is not in fields.
	keeps func(key string) bool
}

// fields maps the name of a field to the Shape of its value.
type fields map[string]*Shape

// keepOnly returns a Shape that keeps the named fields unchanged, trims the nested fields, and drops all others.
func keepOnly(nested fields, names ...string) *Shape {
	return &Shape{fields: nested, keeps: func(key string) bool { return slices.Contains(names, key) }}
}

// keepAllBut returns a Shape that drops the named fields, trims the nested fields, and keeps all others.
func keepAllBut(nested fields, names ...string) *Shape {
	return &Shape{fields: nested, keeps: func(key string) bool { return !slices.Contains(names, key) }}
}

// keepKeysContaining returns a Shape that keeps only the keys that contain one of the substrings.
func keepKeysContaining(substrings ...string) *Shape {
	return &Shape{keeps: func(key string) bool {
		return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(key, substring) })
	}}
}

// Field returns the Shape of a field's value, and reports whether the field is kept.
func (s *Shape) Field(key string) (*Shape, bool) {
	if s == nil {
		return nil, true
	}
	if nested, ok := s.fields[key]; ok {
		return nested, true
	}
	return nil, s.keeps(key)
}

// prune trims an API struct or decoded JSON in place.
func (s *Shape) prune(v reflect.Value) {
	if s == nil {
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		s.prune(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			s.prune(v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			key := entry.Key()
			if nested, keep := s.Field(key.String()); !keep {
				v.SetMapIndex(key, reflect.Value{})
			} else if nested != nil {
				nested.prune(entry.Value())
			}
		}
	case reflect.Struct:
		for i, name := range jsonNames(v.Type()) {
			if name == "" { // The field is an inline struct.
				s.prune(v.Field(i))
			} else if nested, keep := s.Field(name); keep {
				nested.prune(v.Field(i))
			} else {
				v.Field(i).SetZero()
			}
		}
	}
}

var jsonNameCache sync.Map

// jsonNames returns the JSON name of each field of a struct type, by field index.
func jsonNames(t reflect.Type) []string {
	if names, ok := jsonNameCache.Load(t); ok {
		return names.([]string)
	}
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	jsonNameCache.Store(t, names)
	return names
}
