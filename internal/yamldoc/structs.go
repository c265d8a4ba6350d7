package yamldoc

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

var structFieldsCache sync.Map

// StructFields returns the fields of an API struct by the key that each has in a manifest, which is its JSON name. It
// includes the fields of inline structs. The map is shared and must not be changed.
func StructFields(t reflect.Type) map[string]reflect.StructField {
	if cached, ok := structFieldsCache.Load(t); ok {
		return cached.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			for name, inner := range StructFields(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields[name] = inner
			}
		case name != "" && name != "-":
			fields[name] = f
		}
	}
	structFieldsCache.Store(t, fields)
	return fields
}
