package dump

import (
	"encoding/json"
	"reflect"
	"strconv"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/trim"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// typedObject is a fast path that fills the Go type of a kind directly from a syntax tree. The general path, through a map
// and the unstructured converter, visits every field that the type declares, which adds about half to the time of parsing.
//
// It returns nil if the object is unusual or invalid. The caller then uses the general path, which reads the object or
// reports the error.
func (c *converter) typedObject(n *yaml.Node, kind cluster.Kind) cluster.Object {
	o := kind.New()
	if _, custom := o.(runtime.Unstructured); custom {
		return nil
	}
	if !c.fill(reflect.ValueOf(o).Elem(), n, trim.For(kind)) || o.GetName() == "" {
		return nil
	}
	return o
}

// fill sets v to the value of a node, and reports whether it could. It follows only the aliases that yamlfilter added,
// because they are known to refer to a field of the same Go type.
func (c *converter) fill(v reflect.Value, n *yaml.Node, shape *trim.Shape) bool {
	if n.Kind != yaml.AliasNode && n.Anchor == "" {
		return c.fillUnshared(v, n, shape)
	}
	if !c.isPart {
		return false
	}
	n = yamldoc.Resolve(n)
	if first, ok := c.shared[n]; ok {
		v.Set(first)
		return true
	}
	if !c.fillUnshared(v, n, shape) {
		return false
	}
	if c.shared == nil {
		c.shared = map[*yaml.Node]reflect.Value{}
	}
	// Store a copy, because trim.Normalize later replaces some fields of the pod that v is in.
	c.shared[n] = reflect.ValueOf(v.Interface())
	return true
}

func (c *converter) fillUnshared(v reflect.Value, n *yaml.Node, shape *trim.Shape) bool {
	tag := n.ShortTag()
	if n.Style&yaml.TaggedStyle != 0 {
		return false // An explicit tag, such as !!binary, changes how the value is read.
	}
	if tag == "!!null" {
		return true
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(n.Value)
		return tag == "!!str"
	case reflect.Bool:
		v.SetBool(n.Value == "true")
		return tag == "!!bool" && (n.Value == "true" || n.Value == "false")
	case reflect.Int32, reflect.Int64:
		number, err := strconv.ParseUint(n.Value, 10, v.Type().Bits()-1)
		v.SetInt(int64(number))
		return tag == "!!int" && err == nil && (n.Value[0] != '0' || n.Value == "0") // A leading zero means octal.
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return c.fill(v.Elem(), n, shape)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		ok := n.Kind == yaml.SequenceNode
		for i := 0; ok && i < len(n.Content); i++ {
			ok = c.fill(v.Index(i), n.Content[i], shape)
		}
		return ok
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		key := reflect.New(v.Type().Key()).Elem()
		value := reflect.New(v.Type().Elem()).Elem()
		return forEachKeptField(n, shape, func(name string, field *yaml.Node, nested *trim.Shape) bool {
			key.SetString(name)
			value.SetZero()
			ok := c.fill(value, field, nested)
			v.SetMapIndex(key, value)
			return ok
		})
	case reflect.Struct:
		return c.fillStruct(v, n, shape)
	}
	return false
}

func (c *converter) fillStruct(v reflect.Value, n *yaml.Node, shape *trim.Shape) bool {
	if custom, ok := v.Addr().Interface().(json.Unmarshaler); ok { // For example, a time or a quantity.
		if !c.isPart && n.Kind != yaml.ScalarNode {
			// The value may have aliases. If the general path then ran too, they would count twice towards maxAliasedValues.
			return false
		}
		value, err := c.value(n, shape)
		text, marshalErr := json.Marshal(value)
		return err == nil && marshalErr == nil && custom.UnmarshalJSON(text) == nil
	}
	fields := yamldoc.StructFields(v.Type())
	return forEachKeptField(n, shape, func(name string, field *yaml.Node, nested *trim.Shape) bool {
		f, known := fields[name]
		return known && c.fill(v.FieldByIndex(f.Index), field, nested)
	})
}

// maxFastPathKeys is the size of the largest mapping that the fast path reads. Its search for repeated keys compares every
// pair of keys.
const maxFastPathKeys = 100

// forEachKeptField visits the fields that a shape keeps. It reports whether n is a mapping without repeated, merged or
// aliased keys, and every visit returned true.
func forEachKeptField(n *yaml.Node, shape *trim.Shape, visit func(name string, field *yaml.Node, nested *trim.Shape) bool) bool {
	if n.Kind != yaml.MappingNode || len(n.Content) > 2*maxFastPathKeys {
		return false
	}
	for i := 0; i < len(n.Content); i += 2 {
		name := n.Content[i].Value
		if key := n.Content[i]; key.Kind != yaml.ScalarNode || key.Tag == "!!merge" {
			return false
		}
		for earlier := 0; earlier < i; earlier += 2 {
			if n.Content[earlier].Value == name {
				return false
			}
		}
		if nested, keep := shape.Field(name); keep && !visit(name, n.Content[i+1], nested) {
			return false
		}
	}
	return true
}
