package monitoringconfig

import (
	"maps"
	"math"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kind is a type of value, named as a message names it.
type kind string

const (
	anyKind      kind = ""
	objectKind   kind = "a mapping"
	listKind     kind = "a list"
	stringKind   kind = "a string"
	boolKind     kind = "true or false"
	integerKind  kind = "a whole number"
	countKind    kind = "a whole number, zero or more"
	quantityKind kind = "a quantity such as 500m or 2Gi"
)

// shape is what a key may hold, and in which releases the key exists.
type shape struct {
	kind   kind
	fields fields // of an object with fixed keys
	elem   *shape // of a list, or of an object with free keys
	// reserved lists the free keys that are not free from warnsOfReserved on.
	reserved []string
	validate validator
	// embedded is a field of an embedded struct, where no release converts a number or a boolean to a string.
	embedded bool
	// The first release with the key, and the first without it (0 if there is none).
	since, gone release
}

type fields map[string]shape

var (
	anything  = shape{kind: anyKind}
	text      = shape{kind: stringKind}
	boolean   = shape{kind: boolKind}
	count     = shape{kind: countKind}
	integer   = shape{kind: integerKind}
	integer32 = integer.where(between(math.MinInt32, math.MaxInt32))
	// opaque is a mapping whose keys are not checked.
	opaque = mapOf(anything)
)

func object(groups ...fields) shape {
	all := fields{}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	return shape{kind: objectKind, fields: all}
}

func mapOf(elem shape) shape  { return shape{kind: objectKind, elem: &elem} }
func listOf(elem shape) shape { return shape{kind: listKind, elem: &elem} }

func (s shape) from(first release) shape { s.since = first; return s }
func (s shape) until(last release) shape { s.gone = last + 1; return s }

func (s shape) where(v validator) shape { s.validate = v; return s }

func (s shape) existsIn(r release) bool { return r >= s.since && (s.gone == 0 || r < s.gone) }

// shapeFor derives the shape of a Kubernetes API type from its JSON tags. Unlike
// decoding into the type, this finds every fault and keeps its line.
func shapeFor[T any]() shape { return shapeOf(reflect.TypeFor[T]()) }

func shapeOf(t reflect.Type) shape {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return shape{kind: quantityKind}
	case reflect.TypeFor[metav1.Time]():
		return text
	}
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem())
	case reflect.Slice:
		return listOf(shapeOf(t.Elem()))
	case reflect.Map:
		return mapOf(shapeOf(t.Elem()))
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
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				all[name] = shapeOf(field.Type)
			} else if field.Anonymous {
				for name, s := range shapeOf(field.Type).fields {
					s.embedded = true
					all[name] = s
				}
			}
		}
		return object(all)
	default:
		return anything
	}
}

// holds says whether a JSON value other than null is of this kind.
func (k kind) holds(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return k == objectKind
	case []any:
		return k == listKind
	case bool:
		return k == boolKind
	case int64:
		return k == integerKind || k == quantityKind || k == countKind && value >= 0
	case float64: // or a whole number beyond int64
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
