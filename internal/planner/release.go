package planner

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// nodeLinkDelay is how long the Machine API may keep copying a label or taint to a Node after its Machine has lost it. The
// undo records must be kept for that long, or such a label or taint would never be removed.
const nodeLinkDelay = 5 * time.Second

// findReleased returns the nodes and node groups that oc-infra has put in a pool, and that the layout does not have. For a
// revert, layout is nil and everything is released, including the objects whose recorded layout cannot be read.
func findReleased(d *draft.Draft, nodeProvider provider.Provider, layout *pool.Layout) provider.Released {
	released := provider.Released{ByRevert: layout == nil}
	wasInPool := func(o cluster.Object) bool {
		return pool.NameOn(o) != "" || layout == nil && (pool.IsCreated(o) || hasLayoutAnnotation(o)) || len(d.UndoRecord(o).Of(isPoolEntry)) > 0
	}
	stays := func(n *corev1.Node) bool { return layout != nil && layout.Of(n.Name) != nil }
	for _, group := range lists.Filter(nodeProvider.Groups(), wasInPool) {
		switch {
		case layout != nil && layout.HasSet(group.GetName()), slices.ContainsFunc(nodeProvider.NodesOf(group), stays):
		case pool.IsCreated(group):
			released.Created = append(released.Created, group)
		default:
			released.Adopted = append(released.Adopted, group)
		}
	}
	deletedNodes := nodeProvider.NodesOf(released.Created...)
	released.Nodes = lists.AppendUnique(d.Cluster.NodesWhere(func(n *corev1.Node) bool {
		return wasInPool(n) && !stays(n) && !slices.Contains(deletedNodes, n) && !nodeProvider.IsBeingRemoved(n)
	}), nodeProvider.NodesOf(released.Adopted...)...)
	return released
}

func hasLayoutAnnotation(o cluster.Object) bool {
	_, ok := o.GetAnnotations()[v1alpha1.PoolAnnotation]
	return ok
}

// isPoolEntry reports whether an entry of an undo record was written to make its object part of a pool.
func isPoolEntry(e edit.Entry) bool { return strings.HasPrefix(e.Owner, draft.PoolOwnerPrefix) }

func isTaintEntry(e edit.Entry) bool { return isPoolEntry(e) && e.Taint != "" }

// isWorkerRoleEntry reports whether a pool removed the worker role.
func isWorkerRoleEntry(e edit.Entry) bool {
	key, _ := draft.LabelKey(e.Field)
	return isPoolEntry(e) && key == cluster.WorkerRole && e.Applied == nil
}

// isLabelEntry matches the remaining entries of a pool: the other labels, and the machine size. The provider restores replicas.
func isLabelEntry(e edit.Entry) bool {
	return isPoolEntry(e) && !isTaintEntry(e) && !isWorkerRoleEntry(e) && !e.Equal(edit.At("spec", "replicas"))
}

// restoreReleased plans to restore the matching undo entries of the released nodes, their machines and the adopted node groups.
func restoreReleased(ph *draft.Phase, nodeProvider provider.Provider, released provider.Released, matches func(edit.Entry) bool) {
	for _, t := range slices.Backward(liveTargets(ph.Draft, nodeProvider, released.Nodes, released.Adopted)) {
		stepsBefore := len(ph.Steps)
		restoreTarget(ph, t, matches)
		if t.Level == provider.MachineLevel && len(ph.Steps) > stepsBefore {
			ph.SettleDelay = nodeLinkDelay
		}
		n, isNode := t.Object.(*corev1.Node)
		if !isNode || !cluster.HasLabel(n, cluster.StorageLabel) || cluster.HasLabel(draft.Latest(ph.Draft, n), cluster.StorageLabel) {
			continue
		}
		if osd := describeOSD(ph.Cluster, n); osd != "" {
			ph.Refuse(cluster.RefOf(n), finding.Advice("Keep the node in a Storage pool, or remove its OSDs first with ODF's procedure."),
				"The node holds %s, which could not restart without the storage label.", osd)
		}
	}
}

// restoreTarget adds the step that restores the matching entries of one object.
func restoreTarget(ph *draft.Phase, t provider.Target, matches func(edit.Entry) bool) {
	o, entries := draft.Latest(ph.Draft, t.Object), lists.Filter(undoEntries(ph.Draft, t), matches)
	if len(entries) == 0 {
		return
	}
	overwritten, err := edit.Overwritten(o, entries)
	if ph.Failed(err) {
		return
	}
	ph.NoteOverwritten(o, overwritten)
	if result, err := edit.Undo(o, entries); !ph.Failed(err) {
		ph.Write(t.Kind, o, result, "")
	}
}

// undoEntries returns the entries of a target's undo record. A machine or Node that an adopted node group made later had
// the pool's labels and taints from the start, so it takes their original values from the group's record.
func undoEntries(d *draft.Draft, t provider.Target) []edit.Entry {
	entries := d.UndoRecord(t.Object).Fields
	nodes := t.Nodes
	if t.Level == provider.NodeLevel && t.Group != nil {
		nodes = []*corev1.Node{d.Cluster.Node(t.Object.GetName())}
	}
	if t.Group == nil || len(nodes) > 0 && hasLayoutAnnotation(nodes[0]) {
		return entries
	}
	for _, e := range d.UndoRecord(t.Group).Fields {
		if key, isLabel := draft.LabelKey(e.Field); isLabel {
			e.Field = t.LabelsField.Child(key)
		} else if e.Taint != "" {
			e.Field = edit.Field{Path: t.TaintsField.Path, Taint: e.Taint}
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

// removeEntries removes the matching entries from a target's own undo record.
func removeEntries(ph *draft.Phase, t provider.Target, matches func(edit.Entry) bool, extra ...edit.Change) {
	record := ph.UndoRecord(t.Object)
	ph.RemoveEntries(t.Kind, t.Object, lists.Filter(undoEntries(ph.Draft, t), func(e edit.Entry) bool {
		_, own := record.Find(e.Field)
		return own && matches(e)
	}), extra...)
}

// removePoolRecords plans to remove the undo records and the recorded layout from what was released. The Nodes are last, because
// a resumed revert needs their annotations to tell adopted nodes from nodes that their group made later.
func removePoolRecords(d *draft.Draft, nodeProvider provider.Provider, released provider.Released) {
	ph := d.Begin(plan.StageSeal, plan.RemovePoolRecords, "")
	targets := liveTargets(d, nodeProvider, released.Nodes, released.Adopted)
	for _, level := range []provider.Level{provider.MachineLevel, provider.GroupLevel, provider.NodeLevel} {
		for _, t := range lists.Filter(targets, func(t provider.Target) bool { return t.Level == level }) {
			removeEntries(ph, t, isPoolEntry, edit.Change{Field: edit.Annotation(v1alpha1.PoolAnnotation), Unrecorded: true})
		}
	}
}
