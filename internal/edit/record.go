package edit

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/lists"
)

const recordVersion = 1

// EmptyRecord is the annotation for an object in which oc-infra has changed nothing.
const EmptyRecord = `{"version":1,"fields":[]}`

// Record is the content of the undo annotation. It is stored in clusters, so every later release must be able to read it.
type Record struct {
	Version int     `json:"version"`
	Fields  []Entry `json:"fields"`
	// Unrestored has the entries that a revert did not restore, because someone else had changed their fields. They only
	// preserve the original values for the administrator, and oc-infra never acts on them again.
	Unrestored []Entry `json:"unrestored,omitempty"`
}

// Entry records one field that oc-infra changed.
type Entry struct {
	Field `json:",inline"`
	// Owner is the component or pool for which it was changed.
	Owner string `json:"owner"`
	// Original is the value before oc-infra's first change, and Applied is the value that it wrote last. Nil means absent.
	Original any `json:"original,omitempty"`
	Applied  any `json:"applied,omitempty"`
	// Shared is true if Applied is a list that includes items added by someone else. Restoring Original would remove them.
	Shared bool `json:"shared,omitempty"`
	// Source is the original value as YAML text with its comments. It is set only for a field inside a YAML string.
	Source string `json:"source,omitempty"`
	// NewParents is the number of enclosing maps that the change created. Undo removes them if they are empty.
	NewParents int `json:"newParents,omitempty"`
	// NullParent is true if the nearest enclosing key that existed was null, or if the whole YAML string was. Undo then writes
	// null there again, and not an empty map.
	NullParent bool `json:"nullParent,omitempty"`
}

// RecordOf returns an object's undo record, which has no Fields if oc-infra never changed the object.
func RecordOf(o metav1.Object) (Record, error) {
	record := Record{Version: recordVersion}
	text, ok := o.GetAnnotations()[v1alpha1.UndoAnnotation]
	if !ok {
		return record, nil
	}
	if err := json.Unmarshal([]byte(text), &record); err != nil {
		return Record{}, fmt.Errorf("the annotation %s is damaged; restore or remove it: %w", v1alpha1.UndoAnnotation, err)
	}
	if record.Version != recordVersion {
		return Record{}, fmt.Errorf("the annotation %s has version %d, which needs a newer oc-infra",
			v1alpha1.UndoAnnotation, record.Version)
	}
	if slices.ContainsFunc(record.Fields, Entry.IsZero) {
		return Record{}, fmt.Errorf("the annotation %s is damaged; restore or remove it: a field has no path", v1alpha1.UndoAnnotation)
	}
	return record, nil
}

// EntriesWhere returns the entries of r.Fields that pass a test.
func (r Record) EntriesWhere(test func(Entry) bool) []Entry {
	return slices.DeleteFunc(slices.Clone(r.Fields), func(e Entry) bool { return !test(e) })
}

// Find returns the entry for a field.
func (r Record) Find(f Field) (Entry, bool) {
	return lists.Find(r.Fields, func(e Entry) bool { return e.Equal(f) })
}

// keepsForeignItem reports whether the new value of a list keeps an item that someone else added after oc-infra's last
// write.
func (e Entry) keepsForeignItem(current, value any) bool {
	has := func(list, item any) bool {
		items, _ := list.([]any)
		return slices.ContainsFunc(items, func(other any) bool { return reflect.DeepEqual(item, other) })
	}
	items, _ := current.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		return !has(e.Applied, item) && !has(e.Original, item) && has(value, item)
	})
}

func (r Record) toJSON() string {
	text, _ := json.Marshal(r) // Marshal cannot fail, because all values came from JSON.
	return string(text)
}

// findOrAdd returns the entry for a field. If there is none, it adds one with the field's state in the original object.
func (r *Record) findOrAdd(f Field, original *Document) (*Entry, error) {
	if i := slices.IndexFunc(r.Fields, func(e Entry) bool { return e.Equal(f) }); i >= 0 {
		return &r.Fields[i], nil
	}
	value, err := original.Get(f)
	if err != nil {
		return nil, err
	}
	e := Entry{Field: f, Original: value}
	if len(f.Inner) > 0 {
		doc, err := original.yamlAt(f.Path)
		if err != nil {
			return nil, err
		}
		e.Source, _ = doc.Source(f.Inner...)
		e.NullParent = len(doc.Keys()) == 0 && !emptyMap.MatchString(doc.String())
	}
	for _, parent := range f.parents() {
		value, found, _ := original.lookup(parent)
		if found {
			e.NullParent = value == nil
			break
		}
		e.NewParents++
	}
	r.Fields = append(r.Fields, e)
	return &r.Fields[len(r.Fields)-1], nil
}

// parents returns the maps that enclose a field, nearest first, up to the root of its YAML string or object. It returns
// none for labels and annotations, because a Snapshot omits some of them and so cannot show that such a map is empty.
func (f Field) parents() []Field {
	var parents []Field
	switch {
	case len(f.Inner) > 0:
		for i := len(f.Inner) - 1; i > 0; i-- {
			parents = append(parents, f.InYAML(f.Inner[:i]...))
		}
	case f.Path[0] != "metadata":
		for i := len(f.Path) - 1; i > 0; i-- {
			parents = append(parents, At(f.Path[:i]...))
		}
	}
	return parents
}
