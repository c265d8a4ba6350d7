package monitoringconfig

import (
	"maps"
	"math"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// valueType is the type of a YAML value, in the words that messages use.
type valueType string

const (
	anyKind      valueType = ""
	objectKind   valueType = "a mapping"
	listKind     valueType = "a list"
	stringKind   valueType = "a string"
	boolKind     valueType = "true or false"
	integerKind  valueType = "a whole number"
	countKind    valueType = "a whole number, zero or more"
	quantityKind valueType = "a quantity such as 500m or 2Gi"
)

// schema describes the values that a key may have, and the releases in which the key exists.
type schema struct {
	kind   valueType
	fields fields  // the keys of a mapping with fixed keys
	elem   *schema // the items of a list, or the values of a mapping with arbitrary keys
	// reserved lists the keys that newer releases forbid in a mapping with arbitrary keys.
	reserved []string
	validate validator
	// embedded marks a field of an embedded Go struct. The operator's YAML library converts an unquoted number or
	// boolean to a string in other fields, but never in these.
	embedded bool
	// since is the first release that has the key.
	since release
	// removedIn is the first release that no longer has the key, or 0.
	removedIn release
}

type fields map[string]schema

var (
	anything  = schema{kind: anyKind}
	text      = schema{kind: stringKind}
	boolean   = schema{kind: boolKind}
	count     = schema{kind: countKind}
	integer   = schema{kind: integerKind}
	integer32 = integer.where(between(math.MinInt32, math.MaxInt32))
	// anyMapping is a mapping whose keys are not checked.
	anyMapping = mapOf(anything)
)

func object(groups ...fields) schema {
	all := fields{}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return schema{kind: objectKind, fields: all}
}

func mapOf(elem schema) schema  { return schema{kind: objectKind, elem: &elem} }
func listOf(elem schema) schema { return schema{kind: listKind, elem: &elem} }

// from returns the schema for a key that was added in a release.
func (s schema) from(first release) schema {
	s.since = first
	return s
}

// until returns the schema for a key that exists up to and including a release.
func (s schema) until(last release) schema {
	s.removedIn = last + 1
	return s
}

// where returns the schema with a further check of the value.
func (s schema) where(v validator) schema {
	s.validate = v
	return s
}

// element returns the schema of the items of a list or the values of a mapping.
func (s schema) element() schema {
	if s.elem == nil {
		return anything
	}
	return *s.elem
}

func (s schema) existsIn(r release) bool {
	return r >= s.since && (s.removedIn == 0 || r < s.removedIn)
}

// schemaFor derives the schema of a Kubernetes API type from its JSON tags. Unlike
// decoding into the type, this finds every problem and keeps its line.
func schemaFor[T any]() schema { return schemaOf(reflect.TypeFor[T]()) }

func schemaOf(t reflect.Type) schema {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return schema{kind: quantityKind}
	case reflect.TypeFor[metav1.Time]():
		return text
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		return listOf(schemaOf(t.Elem()))
	case reflect.Map:
		return mapOf(schemaOf(t.Elem()))
	case reflect.String:
		return text
	case reflect.Bool:
		return boolean
	case reflect.Int32:
		return integer32
	case reflect.Int64:
		return integer
	case reflect.Struct:
		all := fields{}
		for name, field := range yamldoc.StructFields(t) {
			s := schemaOf(field.Type)
			s.embedded = len(field.Index) > 1
			all[name] = s
		}
		return object(all)
	default:
		return anything
	}
}

// matches reports whether a JSON value other than null has this type.
func (k valueType) matches(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return k == objectKind
	case []any:
		return k == listKind
	case bool:
		return k == boolKind
	case int64:
		return k == integerKind || k == quantityKind || k == countKind && value >= 0
	case float64: // A whole number that overflows int64 is also a float64.
		return k == quantityKind || k == countKind && value >= 1<<63
	case string:
		if k == quantityKind {
			_, err := resource.ParseQuantity(strings.TrimSpace(value))
			return err == nil
		}
		return k == stringKind
	}
	return false
}
