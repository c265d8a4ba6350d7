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

type fields map[string]*Shape

// only returns a Shape that keeps the named fields unchanged, trims the nested fields, and drops all others.
func only(nested fields, names ...string) *Shape {
	return &Shape{nested, func(key string) bool { return slices.Contains(names, key) }}
}

// except returns a Shape that drops the named fields, trims the nested fields, and keeps all others.
func except(nested fields, names ...string) *Shape {
	return &Shape{nested, func(key string) bool { return !slices.Contains(names, key) }}
}

// containing keeps the keys that have one of these substrings.
func containing(parts ...string) *Shape {
	return &Shape{keeps: func(key string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(key, part) })
	}}
}

// Field reports whether a field is kept, and in what shape.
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
