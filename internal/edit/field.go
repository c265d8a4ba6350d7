package edit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Field identifies a field of an object.
type Field struct {
	Path []string `json:"path"`
	// Inner, if set, is a path inside the YAML string at Path, such as the config.yaml of a ConfigMap.
	Inner []string `json:"inner,omitempty"`
	// Taint, if set, selects the taint KEY:EFFECT in the list at Path. Taints are edited one at a time, because controllers
	// constantly add and remove other taints in the same list.
	Taint string `json:"taint,omitempty"`
}

// At returns the field at a path.
func At(path ...string) Field { return Field{Path: path} }

// Label returns the field of one of the object's own labels.
func Label(key string) Field { return At("metadata", "labels", key) }

// Annotation returns the field of one of the object's own annotations.
func Annotation(key string) Field { return At("metadata", "annotations", key) }

// Child returns a field below this one.
func (f Field) Child(keys ...string) Field {
	if f.Inner != nil {
		return Field{Path: f.Path, Inner: slices.Concat(f.Inner, keys)}
	}
	return Field{Path: slices.Concat(f.Path, keys)}
}

// InYAML returns a field inside the YAML string that f holds.
func (f Field) InYAML(keys ...string) Field { return Field{Path: f.Path, Inner: keys} }

// TaintField returns the field of one taint in the list of taints that f holds.
func (f Field) TaintField(t corev1.Taint) Field {
	return Field{Path: f.Path, Taint: t.Key + ":" + string(t.Effect)}
}

// IsZero reports whether the field has no path.
func (f Field) IsZero() bool { return len(f.Path) == 0 }

// Equal reports whether two Fields identify the same field.
func (f Field) Equal(other Field) bool {
	return slices.Equal(f.Path, other.Path) && slices.Equal(f.Inner, other.Inner) && f.Taint == other.Taint
}

func (f Field) String() string {
	text := strings.Join(f.Path, ".")
	if detail := strings.Join(f.Inner, ".") + f.Taint; detail != "" {
		text += "[" + detail + "]"
	}
	return text
}

// Document gives access to an object by Field. It parses each embedded YAML string only once.
type Document struct {
	object map[string]any
	// parsedYAML is keyed by the quoted path of each string.
	parsedYAML map[string]*yamldoc.Doc
}

// Open returns a Document that uses object without copying it.
func Open(object map[string]any) *Document {
	return &Document{object: object, parsedYAML: map[string]*yamldoc.Doc{}}
}

// Get returns a field's value, or nil if it is absent or null.
func (d *Document) Get(f Field) (any, error) {
	value, _, err := d.lookup(f)
	return value, err
}

func (d *Document) lookup(f Field) (value any, found bool, err error) {
	if len(f.Inner) > 0 {
		doc, err := d.yamlAt(f.Path)
		if err != nil {
			return nil, false, err
		}
		value, found = doc.Get(f.Inner...)
		return value, found, nil
	}
	value, found, err = unstructured.NestedFieldNoCopy(d.object, f.Path...)
	if err != nil || f.Taint == "" {
		return value, found, err
	}
	list, _ := value.([]any)
	if i := slices.IndexFunc(list, f.matchesTaint); i >= 0 {
		return list[i], true, nil
	}
	return nil, false, nil
}

// set writes a JSON-compatible value, or removes the field if it is nil.
func (d *Document) set(f Field, value any) error {
	switch {
	case len(f.Inner) > 0:
		return d.editYAML(f.Path, func(doc *yamldoc.Doc) error {
			if value == nil {
				return doc.Delete(f.Inner...)
			}
			return doc.Set(f.Inner, value)
		})
	case f.Taint != "":
		return d.setTaint(f, value)
	case value == nil:
		unstructured.RemoveNestedField(d.object, f.Path...)
		return nil
	}
	// SetNestedField creates missing parents, but refuses null ones.
	for i := 1; i < len(f.Path); i++ {
		if parent, found, _ := unstructured.NestedFieldNoCopy(d.object, f.Path[:i]...); found && parent == nil {
			unstructured.RemoveNestedField(d.object, f.Path[:i]...)
		}
	}
	return unstructured.SetNestedField(d.object, value, f.Path...)
}

func (d *Document) setTaint(f Field, value any) error {
	current, err := d.Get(At(f.Path...))
	if err != nil {
		return err
	}
	list, _ := current.([]any)
	list = slices.Clone(list)
	switch i := slices.IndexFunc(list, f.matchesTaint); {
	case value == nil:
		list = slices.DeleteFunc(list, f.matchesTaint)
	case i >= 0:
		list[i] = value
	default:
		list = append(list, value)
	}
	if len(list) == 0 {
		return d.set(At(f.Path...), nil)
	}
	return d.set(At(f.Path...), list)
}

func (f Field) matchesTaint(item any) bool {
	taint, _ := item.(map[string]any)
	return fmt.Sprintf("%v:%v", taint["key"], taint["effect"]) == f.Taint
}

func (d *Document) yamlAt(path []string) (*yamldoc.Doc, error) {
	key := fmt.Sprintf("%q", path)
	if doc, ok := d.parsedYAML[key]; ok {
		return doc, nil
	}
	text, _, err := unstructured.NestedString(d.object, path...)
	if err != nil {
		return nil, err
	}
	doc, err := yamldoc.Parse(text)
	if err != nil {
		return nil, err
	}
	d.parsedYAML[key] = doc
	return doc, nil
}

func (d *Document) editYAML(path []string, change func(*yamldoc.Doc) error) error {
	doc, err := d.yamlAt(path)
	if err != nil {
		return err
	}
	if err := change(doc); err != nil {
		return err
	}
	return d.set(At(path...), doc.String())
}
