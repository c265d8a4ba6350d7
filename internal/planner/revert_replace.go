package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/provider"
)

// restoreReplacedNodes plans to give the nodes that `replace --with` released their earlier labels and taints.
func restoreReplacedNodes(d *draft.Draft, nodeProvider provider.Provider) {
	ph := d.BeginPhase(plan.StageNodes, plan.RestoreReplacedNodes, "")
	for _, t := range replacedTargets(d, nodeProvider) {
		restoreTarget(ph, t, draft.OwnedBy(draft.ReplaceOwner))
	}
}

// removeReplaceRecords plans to remove the undo entries and annotations that `replace` has written, and to uncordon a node that an
// interrupted `replace` left cordoned.
func removeReplaceRecords(d *draft.Draft, nodeProvider provider.Provider, evictor *disruption.Evictor) {
	remainingNodes := d.Cluster.NodesWhere(func(n *corev1.Node) bool {
		// The Machine API deletes a Node before its Machine, but the watches may report the two in either order. So a Node whose
		// Machine is gone counts as deleted.
		machineIsGone := len(nodeProvider.Groups()) > 0 && n.Annotations[cluster.MachineAnnotation] != "" && d.Cluster.MachineOf(n) == nil
		return !machineIsGone && !nodeProvider.IsBeingRemoved(n)
	})
	uncordon(d.BeginPhase(plan.StageSeal, plan.UncordonNodes, ""), evictor, remainingNodes)
	ph := d.BeginPhase(plan.StageSeal, plan.RemoveReplaceRecords, "")
	for _, t := range slices.Backward(replacedTargets(d, nodeProvider)) {
		removeEntries(ph, t, draft.OwnedBy(draft.ReplaceOwner))
	}
	for _, t := range remainingTargets(d, nodeProvider, nil, nodeProvider.Groups()) {
		if t.Object.GetAnnotations()[v1alpha1.ReplacedNodeAnnotation] != "" {
			ph.RemoveEntries(t.Kind, t.Object, nil, edit.Change{Field: edit.Annotation(v1alpha1.ReplacedNodeAnnotation), Unrecorded: true})
		}
	}
}

// replacedTargets returns the Nodes that `replace --with` released, and their Machines.
func replacedTargets(d *draft.Draft, nodeProvider provider.Provider) []provider.Target {
	nodes := d.Cluster.NodesWhere(func(n *corev1.Node) bool { return d.HasEntries(n, draft.ReplaceOwner) })
	return remainingTargets(d, nodeProvider, nodes, nil)
}
