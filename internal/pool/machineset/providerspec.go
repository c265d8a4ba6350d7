package machineset

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// fields is a providerSpec or a part of one. It is untyped so that unknown fields are kept. Paths are separated by dots.
type fields map[string]any

// providerSpec is a private copy of a MachineSet's or Machine's providerSpec, together with its platform.
type providerSpec struct {
	platform
	spec fields
}

func providerSpecOf(set *machinev1.MachineSet) (providerSpec, error) {
	return decodeProviderSpec(set.Spec.Template.Spec.ProviderSpec)
}

// decodeProviderSpec returns an empty but usable providerSpec along with any error. An error is a clause that follows
// the MachineSet's name.
func decodeProviderSpec(spec machinev1.ProviderSpec) (providerSpec, error) {
	var value map[string]any
	raw, err := json.Marshal(spec.Value)
	if err == nil {
		err = json.Unmarshal(raw, &value)
	}
	if err != nil {
		return providerSpec{}, fmt.Errorf("its providerSpec cannot be read: %w", err)
	}
	if len(value) == 0 {
		return providerSpec{}, errors.New("it has no providerSpec")
	}
	kind := fields(value).text("kind")
	p, ok := platforms[kind]
	if !ok {
		return providerSpec{}, fmt.Errorf("its providerSpec is of the unknown kind %q", kind)
	}
	return providerSpec{platform: p, spec: value}, nil
}

// sameValues reports whether both providerSpecs are for the same platform and have the same values at these paths.
func (p providerSpec) sameValues(other providerSpec, paths []string) bool {
	return p.name != "" && p.name == other.name && !slices.ContainsFunc(paths, func(path string) bool {
		a, b := p.spec.get(path), other.spec.get(path)
		return (!isEmpty(a) || !isEmpty(b)) && !reflect.DeepEqual(a, b)
	})
}

func (f fields) get(path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(f, strings.Split(path, ".")...)
	return value
}

func (f fields) text(path string) string {
	s, _ := f.get(path).(string)
	return s
}

func (f fields) number(path string) int64 {
	n, _ := f.get(path).(int64)
	return n
}

// objects returns the objects in a list, without copying them.
func (f fields) objects(path string) []fields {
	list, _ := f.get(path).([]any)
	var objects []fields
	for _, item := range list {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// has reports whether the path holds a value that is not empty. The path "a[].b" looks in every item of the list a.
func (f fields) has(path string) bool {
	if list, rest, ok := strings.Cut(path, "[]."); ok {
		return slices.ContainsFunc(f.objects(list), func(item fields) bool { return item.has(rest) })
	}
	return !isEmpty(f.get(path))
}

// set stores a value, and creates the missing objects along the path.
func (f fields) set(path string, value any) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		f[key] = value
		return
	}
	child, ok := f[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		f[key] = child
	}
	fields(child).set(rest, value)
}

// freeFormFields hold text that users choose freely, and that may therefore look like a placeholder or a masked value.
var freeFormFields = []string{"tags", "labels", "metadata", "serverMetadata", "gcpMetadata", "resourceManagerTags"}

type stringField struct{ path, value string }

// stringFields returns every string at or below a path, sorted by path, except those in freeFormFields.
func stringFields(path string, value any) (found []stringField) {
	switch v := value.(type) {
	case string:
		return []stringField{{strings.TrimPrefix(path, "."), v}}
	case []any:
		for i, item := range v {
			found = append(found, stringFields(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !slices.Contains(freeFormFields, key) {
				found = append(found, stringFields(path+"."+key, v[key])...)
			}
		}
	}
	return found
}

func (f fields) strings() []stringField { return stringFields("", map[string]any(f)) }

func isEmpty(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return value == nil || value == ""
}
