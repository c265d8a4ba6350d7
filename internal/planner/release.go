package planner

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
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
		return pool.RecordedPoolName(o) != "" ||
			released.ByRevert && (pool.IsCreated(o) || hasLayoutAnnotation(o)) ||
			len(d.UndoRecord(o).EntriesWhere(isPoolEntry)) > 0
	}
	isInLayout := func(n *corev1.Node) bool { return layout != nil && layout.PoolOfNode(n.Name) != nil }
	for _, group := range lists.Filter(nodeProvider.Groups(), wasInPool) {
		switch {
		case layout != nil && layout.HasGroup(group.GetName()), slices.ContainsFunc(nodeProvider.NodesOf(group), isInLayout):
			continue
		case pool.IsCreated(group):
			released.Created = append(released.Created, group)
		default:
			released.Adopted = append(released.Adopted, group)
		}
	}
	deletedNodes := nodeProvider.NodesOf(released.Created...)
	released.Nodes = d.Cluster.NodesWhere(func(n *corev1.Node) bool {
		return wasInPool(n) && !isInLayout(n) && !slices.Contains(deletedNodes, n) && !nodeProvider.IsBeingRemoved(n)
	})
	released.Nodes = lists.AppendUnique(released.Nodes, nodeProvider.NodesOf(released.Adopted...)...)
	return released
}

func hasLayoutAnnotation(o cluster.Object) bool {
	_, ok := o.GetAnnotations()[v1alpha1.PoolAnnotation]
	return ok
}

// isPoolEntry reports whether an entry of an undo record was written to make its object part of a pool.
func isPoolEntry(e edit.Entry) bool { return strings.HasPrefix(e.Owner, draft.PoolOwnerPrefix) }

func isTaintEntry(e edit.Entry) bool { return isPoolEntry(e) && e.Taint != "" }

// isWorkerRoleEntry reports whether an entry records that a pool removed the worker role.
func isWorkerRoleEntry(e edit.Entry) bool {
	key, _ := draft.LabelKey(e.Field)
	return isPoolEntry(e) && key == cluster.WorkerRole && e.Applied == nil
}

// isLabelEntry reports whether an entry of a pool is for any other label, or for the machine size. It leaves out the replicas of
// a node group, which the provider restores.
func isLabelEntry(e edit.Entry) bool {
	return isPoolEntry(e) && !isTaintEntry(e) && !isWorkerRoleEntry(e) && !e.Equal(edit.At("spec", "replicas"))
}

// restoreReleased plans to restore the matching undo entries of the released nodes, their machines and the adopted node groups.
func restoreReleased(ph *draft.Phase, nodeProvider provider.Provider, released provider.Released, matches func(edit.Entry) bool) {
	for _, t := range slices.Backward(remainingTargets(ph.Draft, nodeProvider, released.Nodes, released.Adopted)) {
		stepsBefore := len(ph.Steps)
		restoreTarget(ph, t, matches)
		if t.Level == provider.MachineLevel && len(ph.Steps) > stepsBefore {
			ph.SettleDelay = nodeLinkDelay
		}
		if n, ok := t.Object.(*corev1.Node); ok {
			checkStorageLabelKept(ph, n)
		}
	}
}

// restoreTarget adds the step that restores the matching entries of one object.
func restoreTarget(ph *draft.Phase, t provider.Target, matches func(edit.Entry) bool) {
	o := draft.Latest(ph.Draft, t.Object)
	entries := lists.Filter(undoEntries(ph.Draft, t), matches)
	if len(entries) == 0 {
		return
	}
	overwritten, err := edit.Overwritten(o, entries)
	if ph.Failed(err) {
		return
	}
	ph.NoteOverwritten(o, overwritten)
	result, err := edit.Undo(o, entries)
	if ph.Failed(err) {
		return
	}
	ph.Write(t.Kind, o, result, "")
}

// undoEntries returns the entries of a target's undo record. If a node group made the Machine or Node after oc-infra adopted the
// group, the target had the pool's labels and taints from the start. Their original values then come from the group's record.
func undoEntries(d *draft.Draft, t provider.Target) []edit.Entry {
	entries := d.UndoRecord(t.Object).Fields
	nodes := t.Nodes
	if t.Level == provider.NodeLevel && t.Group != nil {
		nodes = []*corev1.Node{d.Cluster.Node(t.Object.GetName())}
	}
	// Only a Node that existed before its pool has the layout annotation: see layoutAnnotationChanges.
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
		// The group's count is for the maps of its template, which the target does not have. At most the nearest parent is new.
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
	entries := lists.Filter(undoEntries(ph.Draft, t), func(e edit.Entry) bool {
		_, inOwnRecord := record.Find(e.Field)
		return inOwnRecord && matches(e)
	})
	ph.RemoveEntries(t.Kind, t.Object, entries, extra...)
}

// removePoolRecords plans to remove the undo records and the recorded layout from the released objects. The Nodes are last,
// because a resumed revert needs their annotations to tell adopted nodes from nodes that their group made later.
func removePoolRecords(d *draft.Draft, nodeProvider provider.Provider, released provider.Released) {
	ph := d.BeginPhase(plan.StageSeal, plan.RemovePoolRecords, "")
	targets := remainingTargets(d, nodeProvider, released.Nodes, released.Adopted)
	for _, level := range []provider.Level{provider.MachineLevel, provider.GroupLevel, provider.NodeLevel} {
		for _, t := range lists.Filter(targets, func(t provider.Target) bool { return t.Level == level }) {
			removeEntries(ph, t, isPoolEntry, edit.Change{Field: edit.Annotation(v1alpha1.PoolAnnotation), Unrecorded: true})
		}
	}
}

// uncordon plans to uncordon each of the nodes that oc-infra has cordoned, unless the plan deletes it.
func uncordon(ph *draft.Phase, evictor *disruption.Evictor, nodes []*corev1.Node) {
	for _, n := range lists.Filter(nodes, func(n *corev1.Node) bool { return !ph.IsDeleted(n) }) {
		evictor.Uncordon(ph, n)
	}
}
