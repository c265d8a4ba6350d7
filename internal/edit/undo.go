package edit

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Undo restores the original values of these entries in a copy of the object. It skips fields that no longer have the value
// that oc-infra wrote. It leaves the undo record unchanged, so that an interrupted revert can still tell which rollouts to
// wait for. DropEntries removes the entries afterwards.
func Undo(o cluster.Object, entries []Entry) (Result, error) {
	result, err := newResult(o)
	if err != nil {
		return Result{}, err
	}
	doc := Open(result.After)
	// Restore in reverse order. The entry that created a parent map removes it only if it is empty, so the later entries in that
	// map must be restored first.
	for _, e := range slices.Backward(entries) {
		if e.changedByOthers(doc) || reflect.DeepEqual(e.Original, e.Applied) {
			continue
		}
		if err := e.restore(doc); err != nil {
			return Result{}, fmt.Errorf("%s: %s: %w", cluster.RefOf(o), e.Field, err)
		}
		result.Changed = append(result.Changed, Change{Field: e.Field, Value: e.Original})
	}
	return result, nil
}

// Overwritten returns the entries whose fields someone else has changed, so that Undo cannot restore the original value.
func Overwritten(o cluster.Object, entries []Entry) ([]Entry, error) {
	content, err := cluster.ToMap(o)
	if err != nil {
		return nil, err
	}
	doc := Open(content)
	var overwritten []Entry
	for _, e := range entries {
		if _, err := doc.Get(e.Field); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", cluster.RefOf(o), At(e.Path...), err)
		}
		if e.changedByOthers(doc) && !e.hasValue(doc, e.Original) {
			overwritten = append(overwritten, e)
		}
	}
	return overwritten, nil
}

// Unrestored returns the entries whose fields do not hold their original values.
func Unrestored(o cluster.Object, entries []Entry) ([]Entry, error) {
	content, err := cluster.ToMap(o)
	if err != nil {
		return nil, err
	}
	doc := Open(content)
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.hasValue(doc, e.Original) }), nil
}

// DropEntries returns the change that drops entries from an object's undo record. If no entry remains, the change removes the
// annotation.
func DropEntries(record Record, drop func(Entry) bool) Change {
	record.Fields = slices.DeleteFunc(slices.Clone(record.Fields), drop)
	change := Change{Field: Annotation(v1alpha1.UndoAnnotation), Unrecorded: true}
	if len(record.Fields) > 0 || len(record.Unrestored) > 0 {
		change.Value = record.toJSON()
	}
	return change
}

// changedByOthers reports whether the field holds anything other than what oc-infra alone wrote.
func (e Entry) changedByOthers(doc *Document) bool { return e.Shared || !e.hasValue(doc, e.Applied) }

func (e Entry) hasValue(doc *Document, value any) bool {
	current, err := doc.Get(e.Field)
	return err == nil && reflect.DeepEqual(current, value)
}

// restore writes the original value.
func (e Entry) restore(doc *Document) error {
	if e.Source != "" {
		return doc.editYAML(e.Path, func(text *yamldoc.Doc) error { return text.Restore(e.Inner, e.Source) })
	}
	if err := doc.set(e.Field, e.Original); err != nil {
		return err
	}
	return e.removeNewParents(doc)
}

// removeNewParents removes the enclosing maps that the change created, if they are now empty. In a YAML string, it also
// restores a parent that was null.
func (e Entry) removeNewParents(doc *Document) error {
	for i, parent := range e.parents() {
		value, _ := doc.Get(parent)
		if children, ok := value.(map[string]any); !ok || len(children) > 0 {
			return nil
		}
		if i == e.NewParents { // This parent existed before the change.
			if e.NullParent && len(parent.Inner) > 0 {
				return doc.editYAML(e.Path, func(text *yamldoc.Doc) error { return text.Set(parent.Inner, nil) })
			}
			return nil
		}
		if err := doc.set(parent, nil); err != nil {
			return err
		}
	}
	if !e.NullParent || len(e.Inner) == 0 {
		return nil
	}
	// The YAML string had no keys before the change. If it has none again, it must not be left as "{}".
	text, err := doc.yamlAt(e.Path)
	if err != nil || len(text.Keys()) > 0 {
		return err
	}
	return doc.set(At(e.Path...), emptyMap.ReplaceAllString(text.String(), ""))
}

// emptyMap matches the "{}" line that remains in a YAML string after its last key is deleted.
var emptyMap = regexp.MustCompile(`(?m)^\{\}\s*?(\n|$)`)
