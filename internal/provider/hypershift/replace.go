package hypershift

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// Replace plans a successor for each NodePool of the wrong size, and finishes the replacements that an earlier run began.
func (h *Provider) Replace(stage plan.Stage, p *pool.Pool, setPhaseGate func(ph *draft.Phase, addsNode bool)) {
	// A replacement that has begun comes first, so that there is never more than one extra machine.
	begun := lists.Filter(p.NodePools, func(entry pool.NodePool) bool { return entry.Successor != nil })
	wrongSize := lists.Filter(p.NodePools, func(entry pool.NodePool) bool { return needsSuccessor(h.draft, p, entry) })
	for _, entry := range slices.Concat(begun, wrongSize) {
		old, successor := entry.Existing, entry.Successor
		h.awaitDeletions(h.draft.BeginPhase(stage, plan.WaitForNodePools, old.Name))
		ph := h.draft.BeginPhase(stage, plan.AddReplacement, old.Name)
		if successor == nil {
			latest := latestNodePool(h.draft, old)
			annotations := labels.Set{v1alpha1.ReplacingAnnotation: old.Name}
			clone, err := h.clone(p, latest, h.reserveSuccessorName(old), latest.TemplateNode(), annotations, scaleChanges(entry))
			if ph.Failed(err) {
				return
			}
			successor = clone
			createNodePool(ph, successor, entry.Zone, ", to replace NodePool "+old.Name)
			for _, n := range h.addPlannedNodes(ph, p, successor) {
				ph.Sim.AddNode(n)
			}
		}
		addsNode := len(successor.Nodes) == 0
		setPhaseGate(ph, addsNode)
		h.drainAndDelete(stage, old, fmt.Sprintf("NodePool %s replaces NodePool %s in pool %s", successor.Name, old.Name, p.Name))
	}
}

// needsSuccessor reports whether a NodePool that would otherwise stay has nodes of the wrong size.
func needsSuccessor(d *draft.Draft, p *pool.Pool, entry pool.NodePool) bool {
	if entry.Existing == nil || !entry.StaysInPool() || len(entry.Existing.Nodes) == 0 {
		return false
	}
	changes, _ := entry.Existing.Resize(p.Machines.Size) // Prepare has already checked that the size is valid.
	if len(changes) > 0 && p.IsStorage() {
		d.Note("Storage nodes are never replaced, so only new NodePools of pool %s get the new size.", p.Name)
		return false
	}
	return len(changes) > 0
}

// reserveSuccessorName returns an unused name for the NodePool that replaces old, and marks the name as used.
func (h *Provider) reserveSuccessorName(old *nodepool.NodePool) string {
	name := pool.NextNodePoolName(old.Spec.ClusterName, cmp.Or(pool.RecordedPoolName(old), pool.DefaultName), old.Zone(h.nodePools), h.usedNames)
	h.usedNames = append(h.usedNames, name)
	return name
}

// ReplaceNode implements provider.Provider. It replaces the node's NodePool.
func (h *Provider) ReplaceNode(name string, nodeGate func(*corev1.Node) plan.Gate) bool {
	old, successor := h.findReplacement(name)
	if old == nil && successor == nil {
		return false
	}
	if old != nil && !pool.IsCreated(old) {
		h.draft.CheckPhase().Refuse(old.Ref(), finding.Advice("Name a worker that is to take the node's place, with --with. Or delete the node's "+
			"Machine on the management cluster, so that the NodePool creates another."),
			"oc-infra did not create this NodePool, and cannot choose which of its nodes HyperShift removes.")
		return true
	}

	ph := h.draft.BeginPhase(plan.StageNodes, plan.AddReplacement, name)
	h.removeDeletedNodes(ph)
	if successor == nil && old.DeletionTimestamp == nil {
		clone, err := old.Clone(h.snapshot, h.reserveSuccessorName(old), labels.Set{
			v1alpha1.PoolAnnotation:         old.Annotations[v1alpha1.PoolAnnotation],
			v1alpha1.ReplacingAnnotation:    old.Name,
			v1alpha1.ReplacedNodeAnnotation: name,
		})
		if ph.Failed(err) {
			return true
		}
		successor = clone
		createNodePool(ph, successor, old.Zone(h.nodePools), ", to replace node "+name)
	}
	if successor != nil {
		h.awaitNodes(ph, successor, nodeGate)
	}
	if old != nil && old.DeletionTimestamp == nil {
		h.drainAndDelete(plan.StageNodes, old, fmt.Sprintf("NodePool %s replaces node %s", successor.Name, name))
	}
	h.awaitDeletions(h.draft.BeginPhase(plan.StageNodes, plan.WaitForNodePools, name))
	return true
}

// findReplacement returns the NodePool of a node, and the NodePool that an earlier run created to replace it. Either may be nil.
func (h *Provider) findReplacement(node string) (old, successor *nodepool.NodePool) {
	if n := h.snapshot.Node(node); n != nil {
		old = h.nodePool(n.Labels[cluster.NodePoolLabel])
	}
	if old != nil {
		return old, pool.SuccessorOf(old, h.nodePools)
	}
	// The node or its NodePool is gone, so only the successor's annotations show that a replacement has begun.
	successor, found := lists.Find(h.nodePools, func(np *nodepool.NodePool) bool {
		return pool.IsCreated(np) && np.Annotations[v1alpha1.ReplacedNodeAnnotation] == node
	})
	if !found {
		return nil, nil
	}
	return h.nodePool(successor.Annotations[v1alpha1.ReplacingAnnotation]), successor
}

// awaitNodes forecasts the nodes that a NodePool is yet to get, and makes a phase wait for them.
func (h *Provider) awaitNodes(ph *draft.Phase, np *nodepool.NodePool, nodeGate func(*corev1.Node) plan.Gate) {
	ph.Wait(nodesGate(np))
	for _, n := range np.Nodes {
		ph.Wait(nodeGate(n))
		if h.IsJoining(n) {
			ph.Sim.RemoveNode(n.Name)
		}
	}
	for _, n := range h.addPlannedNodes(ph, provider.UnlabeledPool(np), np) {
		ph.Sim.AddNode(n)
	}
}
