// Package edit changes fields of cluster objects, and stores the previous values in an annotation of the same object: the
// undo record. The change and its record are written in one patch, so a crash cannot leave one without the other.
package edit

import (
	"fmt"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// Change sets a field to a value that marshals to JSON. A nil Value removes the field.
type Change struct {
	Field Field
	Value any
	// Unrecorded omits the change from the undo record. It is for oc-infra's own labels and annotations, and for values
	// that a revert must not restore.
	Unrecorded bool
}

// Result is an object before and after an edit.
type Result struct {
	Before, After map[string]any
	// Changed lists the changes that made a difference.
	Changed []Change
}

// Apply makes the changes to a copy of the object. owner is the component or pool that the undo record names for them.
func Apply(o cluster.Object, owner string, changes []Change) (Result, error) {
	result, err := newResult(o)
	if err != nil {
		return Result{}, err
	}
	record, err := RecordOf(o)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", cluster.RefOf(o), err)
	}
	original := Open(result.Before)
	edited := Open(result.After)
	for _, change := range changes {
		changed, err := record.applyChange(original, edited, owner, change)
		if err != nil {
			return Result{}, fmt.Errorf("%s: %s: %w", cluster.RefOf(o), change.Field, err)
		}
		if changed {
			result.Changed = append(result.Changed, change)
		}
	}
	recordChanged := slices.ContainsFunc(result.Changed, func(c Change) bool { return !c.Unrecorded })
	if !recordChanged {
		return result, nil
	}
	return result, edited.set(Annotation(v1alpha1.UndoAnnotation), record.toJSON())
}

func newResult(o cluster.Object) (Result, error) {
	before, err := cluster.ToMap(o)
	return Result{Before: before, After: runtime.DeepCopyJSON(before)}, err
}

// applyChange makes one change in edited and adds it to the record. It reports whether the field's value changed.
func (r *Record) applyChange(original, edited *Document, owner string, c Change) (bool, error) {
	var value any
	if err := Convert(c.Value, &value); err != nil {
		return false, err
	}
	current, found, err := edited.lookup(c.Field)
	if err != nil {
		return false, err
	}
	// Comparing the values is not enough: a field that is present but null still has to be removed.
	if found == (value != nil) && reflect.DeepEqual(current, value) {
		return false, nil
	}
	if !c.Unrecorded {
		entry, err := r.findOrAdd(c.Field, original)
		if err != nil {
			return false, err
		}
		entry.Shared = entry.Shared || entry.keepsForeignItem(current, value)
		entry.Owner = owner
		entry.Applied = value
	}
	return true, edited.set(c.Field, value)
}

// Patch returns the JSON merge patch that turns Before into After.
func (r Result) Patch() (map[string]any, error) {
	before, err := json.Marshal(r.Before)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(r.After)
	if err != nil {
		return nil, err
	}
	text, err := jsonpatch.CreateMergePatch(before, after)
	if err != nil {
		return nil, err
	}
	var patch map[string]any
	err = json.Unmarshal(text, &patch)
	return patch, err
}

// Convert converts a value to another Go type by marshaling it to JSON and back.
func Convert(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
