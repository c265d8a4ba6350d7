package explain

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	openapi "k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Field documents the InfraLayout or one of its fields, as oc explain does.
type Field struct {
	// Name is "" for the InfraLayout itself.
	Name string `json:"name"`
	// Type is in the notation of oc explain, such as []Object or map[string]string.
	Type        string   `json:"type"`
	Required    bool     `json:"required"`
	Description string   `json:"description"`
	Enum        []string `json:"enum,omitempty"`
	Default     string   `json:"default,omitempty"`
	Fields      []Field  `json:"fields,omitempty"`
}

// LayoutPath splits an argument of oc infra explain, such as layout.spec.pools or spec.pools, into field names. It returns
// false if the argument does not refer to the layout.
func LayoutPath(argument string) ([]string, bool) {
	path := strings.Split(strings.TrimSuffix(argument, "."), ".")
	if path[0] == "spec" {
		return path, true
	}
	return path[1:], slices.Contains([]string{"layout", "layouts", "infralayout", "infralayouts"}, strings.ToLower(path[0]))
}

// LayoutField looks up a path in the InfraLayout's CustomResourceDefinition.
func LayoutField(crd string, path []string) (Field, error) {
	var definition struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema openapi.Schema }
			}
		}
	}
	if err := yaml.Unmarshal([]byte(crd), &definition); err != nil {
		return Field{}, err
	}
	if len(definition.Spec.Versions) == 0 {
		return Field{}, errors.New("the CustomResourceDefinition has no version")
	}
	field := describeField("", &definition.Spec.Versions[0].Schema.OpenAPIV3Schema)
	for i, name := range path {
		next, found := lists.Find(field.Fields, func(f Field) bool { return f.Name == name })
		if !found {
			known := lists.Map(field.Fields, func(f Field) string { return f.Name })
			parent := strings.Join(append([]string{"layout"}, path[:i]...), ".")
			return Field{}, fmt.Errorf("%s has no field %q%s", parent, name, phrase.DidYouMean(name, known))
		}
		field = next
	}
	return field, nil
}

// describeField documents a field and its children. For a list or a map, Fields and Enum describe the elements.
func describeField(name string, schema *openapi.Schema) Field {
	typePrefix, element := elementOf(schema)
	f := Field{
		Name:        name,
		Description: cmp.Or(schema.Description, element.Description),
		Enum:        lists.Map(element.Enum, func(v any) string { return fmt.Sprint(v) }),
	}
	if schema.Default != nil {
		f.Default = fmt.Sprint(schema.Default)
	}
	switch {
	case len(element.Type) == 0: // A CRD leaves out the type only for a value such as a quantity.
		f.Type = typePrefix + "IntOrString"
	case element.Type.Contains("object"):
		f.Type = typePrefix + "Object"
	default:
		f.Type = typePrefix + element.Type[0]
	}
	for _, childName := range slices.Sorted(maps.Keys(element.Properties)) {
		child := describeField(childName, new(element.Properties[childName]))
		child.Required = slices.Contains(element.Required, childName)
		f.Fields = append(f.Fields, child)
	}
	return f
}

// elementOf unwraps any lists and maps. It returns their notation, such as "[]" or "map[string]", and the elements' schema.
func elementOf(s *openapi.Schema) (typePrefix string, element *openapi.Schema) {
	switch {
	case s.Items != nil && s.Items.Schema != nil:
		typePrefix, element = elementOf(s.Items.Schema)
		return "[]" + typePrefix, element
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		typePrefix, element = elementOf(s.AdditionalProperties.Schema)
		return "map[string]" + typePrefix, element
	}
	return "", s
}
