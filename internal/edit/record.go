package edit

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

const recordVersion = 1

// Record is the content of the undo annotation. It is stored in clusters: every later release must read it.
type Record struct {
	Version int     `json:"version"`
	Fields  []Entry `json:"fields"`
	// Unrestored holds the entries that a revert could not restore, because someone had changed their fields. They keep
	// the original values for the administrator, and nothing acts on them again.
	Unrestored []Entry `json:"unrestored,omitempty"`
}

// Entry is one field that we changed.
type Entry struct {
	Field `json:",inline"`
	// Owner is the component or pool for which it was changed.
	Owner string `json:"owner"`
	// Original is the value before our first change, and Applied the value of our last. Nil stands for absent.
	Original any `json:"original,omitempty"`
	Applied  any `json:"applied,omitempty"`
	// Shared says that Applied is a list to which someone else has added, so the original no longer replaces it.
	Shared bool `json:"shared,omitempty"`
	// Source is the original as YAML with its comments, for a field inside a text.
	Source string `json:"source,omitempty"`
	// NewParents counts the enclosing maps that did not exist, and NullParent says that the next one up, or the
	// whole text, was null.
	NewParents int  `json:"newParents,omitempty"`
	NullParent bool `json:"nullParent,omitempty"`
}

// RecordOf returns an object's undo record, which has no Fields if we never changed the object.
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
		return Record{}, fmt.Errorf("the annotation %s has version %d, which needs a newer oc-infra", v1alpha1.UndoAnnotation, record.Version)
	}
	if slices.ContainsFunc(record.Fields, Entry.IsZero) {
		return Record{}, fmt.Errorf("the annotation %s is damaged; restore or remove it: a field has no path", v1alpha1.UndoAnnotation)
	}
	return record, nil
}

// Of returns the entries that pass a test.
func (r Record) Of(test func(Entry) bool) []Entry {
	return slices.DeleteFunc(slices.Clone(r.Fields), func(e Entry) bool { return !test(e) })
}

// Find returns the entry for a field.
func (r Record) Find(f Field) (Entry, bool) {
	if i := slices.IndexFunc(r.Fields, func(e Entry) bool { return e.Equal(f) }); i >= 0 {
		return r.Fields[i], true
	}
	return Entry{}, false
}

// carriesOver reports whether a new value for the field keeps a list item that someone added after our last write.
func (e Entry) carriesOver(current, value any) bool {
	has := func(list, item any) bool {
		items, _ := list.([]any)
		return slices.ContainsFunc(items, func(other any) bool { return reflect.DeepEqual(item, other) })
	}
	items, _ := current.([]any)
	return slices.ContainsFunc(items, func(item any) bool { return !has(e.Applied, item) && !has(e.Original, item) && has(value, item) })
}

func (r Record) text() string {
	text, _ := json.Marshal(r) // Its values all came from JSON.
	return string(text)
}

// entry returns the record's entry for a field, adding one that describes its state in the original if there is none.
func (r *Record) entry(f Field, original *Document) (*Entry, error) {
	for i := range r.Fields {
		if r.Fields[i].Equal(f) {
			return &r.Fields[i], nil
		}
	}
	value, err := original.Get(f)
	if err != nil {
		return nil, err
	}
	e := Entry{Field: f, Original: value}
	if len(f.Inner) > 0 {
		doc, err := original.text(f.Path)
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

// parents returns the maps that enclose a field, nearest first, up to the root of its text or object. Labels and
// annotations are left out: a Snapshot may lack some, so we can never tell that such a map is empty.
func (f Field) parents() []Field {
	var parents []Field
	switch {
	case len(f.Inner) > 0:
		for i := len(f.Inner) - 1; i > 0; i-- {
			parents = append(parents, f.Inside(f.Inner[:i]...))
		}
	case f.Path[0] != "metadata":
		for i := len(f.Path) - 1; i > 0; i-- {
			parents = append(parents, At(f.Path[:i]...))
		}
	}
	return parents
}
