package planner

import (
	"encoding/json"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// restore puts back some of the fields of a Node, a Machine, a MachineSet or the like.
func (b *builder) restore(h holder, pick func(edit.Entry) bool) {
	o := latest(b, h.object)
	entries := filter.Where(b.entriesOf(h), pick)
	if len(entries) == 0 {
		return
	}
	overwritten, err := edit.Overwritten(o, entries)
	if b.failed(err) {
		return
	}
	b.noteOverwritten(o, overwritten)
	if result, err := edit.Undo(o, entries); !b.failed(err) {
		b.write(h.kind, o, result, "")
	}
}

// entriesOf returns a holder's undo record. A Machine or Node that an adopted set brought later was born with our
// marks, so the set's record speaks for it.
func (b *builder) entriesOf(h holder) []edit.Entry {
	entries := b.recordOf(h.object).Fields
	machine, isMachine := h.object.(*machinev1.Machine)
	if !isMachine {
		machine = h.machine
	}
	if machine == nil {
		return entries
	}
	set, n := b.s.MachineSet(cluster.MachineSetName(machine)), b.s.NodeOf(machine)
	if set == nil || n != nil && hasLayout(n) {
		return entries
	}
	for _, e := range b.recordOf(set).Fields {
		if key, isLabel := labelKey(e.Field); isLabel {
			e.Field = h.labelsAt.Child(key)
		} else if e.Taint != "" {
			e.Field = edit.Field{Path: h.taintsAt.Path, Taint: e.Taint}
		} else {
			continue
		}
		e.NewParents = min(e.NewParents, 1)
		if i := slices.IndexFunc(entries, func(own edit.Entry) bool { return own.Equal(e.Field) }); i >= 0 {
			entries[i].Original = e.Original
		} else {
			entries = append(entries, e)
		}
	}
	return entries
}

func (b *builder) noteOverwritten(o cluster.Object, entries []edit.Entry) {
	for _, e := range entries {
		original := "absent"
		if e.Original != nil {
			text, _ := json.Marshal(e.Original) // It came from JSON.
			original = string(text)
		}
		b.note("%s: someone has changed %s since oc-infra set it, so it is left as it is. Before oc-infra it was %s, and the annotation %s keeps that value.", cluster.RefOf(o), e.Field, original, v1alpha1.UndoAnnotation)
	}
}

// putBack restores an instance's placement, and forecasts its way back. It reports false if it cannot be edited.
func (b *builder) putBack(in component.Instance) bool {
	in.Object = latest(b, in.Object)
	if in.ConfigError != "" {
		b.raiseBroken(in, in.ConfigError)
		return false
	}
	entries, err := b.restorable(in)
	if err != nil {
		b.raiseBroken(in, err.Error())
		return false
	}
	result, err := edit.Undo(in.Object, entries)
	if err != nil {
		b.raiseBroken(in, err.Error())
		return false
	}
	b.write(in.Kind, in.Object, result, "put back its placement")
	restored := latest(b, in.Object)
	move, err := in.MoveBack(restored)
	if err != nil {
		b.raiseBroken(in, err.Error())
		return false
	}
	rollouts := move.Rollouts(b.s, restored)
	if in.Agent {
		for _, r := range rollouts {
			b.sim.Update(r.Wanted.Object)
		}
		return true
	}
	b.concern(in)
	b.roll(in, rollouts, func(string) bool { return true })
	if len(b.phase.Steps) > 0 && in.Disruption.LoadBalancerPorts != "" && len(rollouts) > 0 && move.ChangesSelector() {
		spec := &rollouts[0].Wanted.Template.Spec
		b.raiseBackends(in, b.snapshot().NodesWhere(func(n *corev1.Node) bool {
			return cluster.Selects(spec, n) && len(cluster.Untolerated(n.Spec.Taints, spec.Tolerations)) == 0
		}))
	}
	return true
}

// restorable returns the entries of an instance that are to be put back.
func (b *builder) restorable(in component.Instance) ([]edit.Entry, error) {
	entries := b.withoutObsolete(in, b.recordOf(in.Object).Of(ownedBy(in.Name)))
	overwritten, err := edit.Overwritten(in.Object, entries)
	if err != nil {
		return nil, err
	}
	b.noteOverwritten(in.Object, overwritten)
	placements, err := in.Placements()
	if err != nil {
		return nil, err
	}
	for i, part := range in.PlacementFields {
		// Still pinned to infra nodes and without its toleration, it would have nowhere to run.
		if placements[i].PinnedToInfra() && slices.ContainsFunc(overwritten, func(e edit.Entry) bool { return e.Equal(part.Selector) }) {
			entries = filter.Where(entries, func(e edit.Entry) bool { return !e.Equal(part.Tolerations) })
			b.note("%s: %s stays too, because the selector beside it still needs it.", in.Ref(), part.Tolerations)
		}
	}
	return entries, nil
}

// withoutObsolete drops the entries that would bring back a block of the monitoring config that this version has lost.
func (b *builder) withoutObsolete(in component.Instance, entries []edit.Entry) []edit.Entry {
	for _, stack := range component.MonitoringStacks(b.s) {
		if stack.Instance != in.Name {
			continue
		}
		for _, key := range monitoringconfig.Obsolete(stack.Scope, b.s.Version()) {
			inBlock := func(e edit.Entry) bool { return len(e.Inner) > 0 && strings.EqualFold(e.Inner[0], key) }
			if slices.ContainsFunc(entries, func(e edit.Entry) bool { return inBlock(e) && len(e.Inner) == 1 }) {
				entries = slices.DeleteFunc(entries, inBlock)
				b.note("%s does not get its %s block back: this version no longer has that component.", in.Ref(), key)
			}
		}
	}
	return entries
}

// forget drops entries from an object's undo record, once what they restored has taken effect. An entry that was not
// restored is kept apart, so that the original value is not lost.
func (b *builder) forget(kind cluster.Kind, o cluster.Object, drop func(edit.Entry) bool, more ...edit.Change) {
	o = latest(b, o)
	summary := "remove oc-infra's record"
	if record := b.recordOf(o); len(record.Of(drop)) > 0 {
		recorded := filter.Where(b.entriesOf(b.holder(o)), func(e edit.Entry) bool {
			_, own := record.Find(e.Field)
			return own && drop(e)
		})
		// What an earlier revert left is dropped once its field has the original value again.
		unrestored, err := edit.Unrestored(o, slices.Concat(record.Unrestored, recorded))
		if b.failed(err) {
			return
		}
		if len(unrestored) > 0 {
			summary += ", apart from the original values that were not restored"
		}
		record.Unrestored = unrestored
		more = append(more, edit.DropEntries(record, drop))
		if config, ok := o.(*corev1.ConfigMap); ok && pool.IsCreated(o) && len(record.Of(drop)) == len(record.Fields) {
			if isBlank(config) && len(record.Unrestored) == 0 {
				b.delete(kind, o, "oc-infra created it, and nothing else is in it")
				return
			}
			more = append(more, edit.Change{Field: edit.Label(v1alpha1.CreatedLabel), Unrecorded: true})
		}
	}
	b.patch(kind, o, "", summary, more...)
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
