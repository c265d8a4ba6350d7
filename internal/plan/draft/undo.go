package draft

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Each entry of an undo record has an owner, which says what the field was changed for. The owner is the name of a component
// instance or one of these values. They are stored in annotations on clusters, so they must never change.
const (
	// PoolOwnerPrefix, followed by a pool's name, owns what was changed to make a node part of that pool.
	PoolOwnerPrefix = "pool/"
	// DrainOwner owns the cordons that oc-infra sets. An administrator's cordon has no entry in the undo record.
	DrainOwner = "drain"
	// IsolationOwner owns what was changed to isolate the pools with the default node selector.
	IsolationOwner = "isolation"
	// ReplaceOwner owns the labels and taints that `replace --with` removed from a node although oc-infra had not added them.
	ReplaceOwner = "replace"
)

// OwnedBy returns a test for the undo entries of one owner.
func OwnedBy(owner string) func(edit.Entry) bool {
	return func(e edit.Entry) bool { return e.Owner == owner }
}

// NoteOverwritten adds a note for each field that is not restored because someone else has changed it.
func (d *Draft) NoteOverwritten(o cluster.Object, entries []edit.Entry) {
	for _, e := range entries {
		original := "absent"
		if e.Original != nil {
			text, _ := json.Marshal(e.Original) // The value was read from JSON.
			original = string(text)
		}
		d.Note("%s: someone has changed %s since oc-infra set it, so it is left as it is. Before oc-infra it was %s, and the "+
			"annotation %s keeps that value.", cluster.RefOf(o), e.Field, original, v1alpha1.UndoAnnotation)
	}
}

// RemoveEntries adds a step that removes entries from an object's undo record, and makes the extra changes. The record
// keeps the original value of a field that was not restored. A ConfigMap that oc-infra created is deleted if it is empty.
func (ph *Phase) RemoveEntries(kind cluster.Kind, o cluster.Object, entries []edit.Entry, extra ...edit.Change) {
	o = Latest(ph.Draft, o)
	summary := "remove oc-infra's record"
	if len(entries) == 0 {
		ph.Patch(kind, o, "", summary, extra...)
		return
	}
	record := ph.UndoRecord(o)
	// The record keeps the original values that this or an earlier revert could not restore, until their fields hold them again.
	unrestored, err := edit.Unrestored(o, slices.Concat(record.Unrestored, entries))
	if ph.Failed(err) {
		return
	}
	record.Unrestored = unrestored
	if len(unrestored) > 0 {
		summary += ", apart from the original values that were not restored"
	}
	isRemoved := func(e edit.Entry) bool {
		return slices.ContainsFunc(entries, func(removed edit.Entry) bool { return removed.Equal(e.Field) })
	}
	changes := append(slices.Clone(extra), edit.DropEntries(record, isRemoved))
	removesAllEntries := len(entries) == len(record.Fields)
	if config, ok := o.(*corev1.ConfigMap); ok && pool.IsCreated(o) && removesAllEntries {
		if isBlank(config) && len(unrestored) == 0 {
			ph.Delete(kind, o, "oc-infra created it, and nothing else is in it")
			return
		}
		// Someone else has added to the ConfigMap, so oc-infra gives up its ownership.
		changes = append(changes, edit.Change{Field: edit.Label(v1alpha1.CreatedLabel), Unrecorded: true})
	}
	ph.Patch(kind, o, "", summary, changes...)
}

// isBlank reports whether a ConfigMap holds nothing, not even a comment.
func isBlank(config *corev1.ConfigMap) bool {
	for _, text := range config.Data {
		if doc, err := yamldoc.Parse(text); err != nil || len(doc.Keys()) > 0 || strings.Contains(text, "#") {
			return false
		}
	}
	return len(config.Data) <= 1 && len(config.BinaryData) == 0
}
