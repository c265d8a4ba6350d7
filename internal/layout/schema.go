package layout

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// fieldsOf returns a struct's fields by their JSON names, those of inline structs included.
func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields[name] = f
		} else if f.Anonymous && f.Type.Kind() == reflect.Struct {
			for name, inner := range fieldsOf(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields[name] = inner
			}
		}
	}
	return fields
}

// mend says what to do about an unknown field, and returns the known one that it is a misspelling of, if any.
func mend(name string, known []string) (meant, hint string) {
	if meant = phrase.Suggest(name, known); meant != "" {
		return meant, fmt.Sprintf("did you mean %q?", meant)
	}
	if homes := homesOf(name, reflect.TypeFor[v1alpha1.InfraLayoutSpec](), "spec"); len(homes) > 0 {
		return "", "it belongs under " + strings.Join(homes, " or ")
	}
	return "", "the fields here are " + strings.Join(known, ", ")
}

// homesOf returns the paths, from t down, of the objects that have a field of this name.
func homesOf(name string, t reflect.Type, path string) []string {
	var homes []string
	switch t.Kind() {
	case reflect.Pointer:
		return homesOf(name, t.Elem(), path)
	case reflect.Slice:
		return homesOf(name, t.Elem(), path+"[]")
	case reflect.Map:
		return homesOf(name, t.Elem(), path+".NAME")
	case reflect.Struct:
		fields := fieldsOf(t)
		if _, ok := fields[name]; ok {
			homes = append(homes, path)
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			homes = append(homes, homesOf(name, fields[key].Type, path+"."+key)...)
		}
	}
	return homes
}
