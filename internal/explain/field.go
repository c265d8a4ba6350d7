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

// LayoutPath returns the field names in a subject such as layout.spec.pools, and whether the subject is of that form.
func LayoutPath(subject string) ([]string, bool) {
	path := strings.Split(strings.TrimSuffix(subject, "."), ".")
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
	if err := yaml.Unmarshal([]byte(crd), &definition); err != nil || len(definition.Spec.Versions) == 0 {
		return Field{}, cmp.Or(err, errors.New("the CustomResourceDefinition has no version"))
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

// describeField gives a list or a map the fields and the allowed values of its elements.
func describeField(name string, s *openapi.Schema) Field {
	f := Field{Name: name, Description: s.Description}
	if s.Default != nil {
		f.Default = fmt.Sprint(s.Default)
	}
	f.Type, s = elementOf(s)
	switch {
	case len(s.Type) == 0: // A CRD leaves out the type only for a value such as a quantity.
		f.Type += "IntOrString"
	case s.Type.Contains("object"):
		f.Type += "Object"
	default:
		f.Type += s.Type[0]
	}
	f.Enum, f.Description = lists.Map(s.Enum, func(v any) string { return fmt.Sprint(v) }), cmp.Or(f.Description, s.Description)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		child := describeField(name, new(s.Properties[name]))
		child.Required = slices.Contains(s.Required, name)
		f.Fields = append(f.Fields, child)
	}
	return f
}

// elementOf returns the schema inside any lists and maps, and their notation.
func elementOf(s *openapi.Schema) (containers string, element *openapi.Schema) {
	switch {
	case s.Items != nil && s.Items.Schema != nil:
		containers, element = elementOf(s.Items.Schema)
		return "[]" + containers, element
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		containers, element = elementOf(s.AdditionalProperties.Schema)
		return "map[string]" + containers, element
	}
	return "", s
}
