package hypershift

import (
	"cmp"
	"fmt"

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
)

// Replace plans a successor for each NodePool of the wrong size, and finishes the replacements that an earlier run began.
func (h *Provider) Replace(stage plan.Stage, p *pool.Pool, setPhaseGate func(ph *draft.Phase, addsNode bool)) {
	// A replacement that has begun comes first, so that there is never more than one extra machine.
	entries := append(lists.Filter(p.NodePools, func(entry pool.NodePool) bool { return entry.Successor != nil }),
		lists.Filter(p.NodePools, func(entry pool.NodePool) bool { return h.needsSuccessor(p, entry) })...)
	for _, entry := range entries {
		old, successor := entry.Existing, entry.Successor
		h.awaitDeletions(h.d.Begin(stage, plan.WaitForNodePools, old.Name))
		ph := h.d.Begin(stage, plan.AddReplacement, old.Name)
		if successor == nil {
			latest := h.latest(old)
			clone, err := h.clone(p, latest, h.nextName(old), latest.TemplateNode(), labels.Set{v1alpha1.ReplacingAnnotation: old.Name}, scaleChanges(entry))
			if ph.Failed(err) {
				return
			}
			successor = clone
			create(ph, successor, entry.Zone, ", to replace NodePool "+old.Name)
			for _, n := range h.addPlannedNodes(ph, p, successor) {
				ph.Sim.AddNode(n)
			}
		}
		setPhaseGate(ph, len(successor.Nodes) == 0)
		h.remove(stage, old, fmt.Sprintf("NodePool %s replaces NodePool %s in pool %s", successor.Name, old.Name, p.Name))
	}
}

// needsSuccessor reports whether a NodePool that would otherwise stay has nodes of the wrong size.
func (h *Provider) needsSuccessor(p *pool.Pool, entry pool.NodePool) bool {
	if entry.Existing == nil || !entry.Stays() || len(entry.Existing.Nodes) == 0 {
		return false
	}
	changes, _ := entry.Existing.Resize(p.Machines.Size) // Prepare has returned the error.
	if len(changes) > 0 && p.IsStorage() {
		h.d.Note("Storage nodes are never replaced, so only new NodePools of pool %s get the new size.", p.Name)
		return false
	}
	return len(changes) > 0
}

func (h *Provider) nextName(old *nodepool.NodePool) string {
	name := pool.NextNodePoolName(old.Spec.ClusterName, cmp.Or(pool.NameOn(old), pool.DefaultName), old.Zone(h.all), h.names)
	h.names = append(h.names, name)
	return name
}

// ReplaceNode implements provider.Provider. It replaces the node's NodePool.
func (h *Provider) ReplaceNode(name string, nodeGate func(*corev1.Node) plan.Gate) bool {
	var old, successor *nodepool.NodePool
	if n := h.s.Node(name); n != nil {
		old = h.named(n.Labels[cluster.NodePoolLabel])
	}
	if old != nil {
		successor = pool.SuccessorOf(old, h.all)
	} else if successor, _ = lists.Find(h.all, func(np *nodepool.NodePool) bool {
		return pool.IsCreated(np) && np.Annotations[v1alpha1.ReplacedNodeAnnotation] == name
	}); successor != nil {
		old = h.named(successor.Annotations[v1alpha1.ReplacingAnnotation])
	} else {
		return false
	}
	if old != nil && !pool.IsCreated(old) {
		h.d.Checks().Refuse(old.Ref(), finding.Advice("Name a worker that is to take the node's place, with --with. Or delete the node's "+
			"Machine on the management cluster, so that the NodePool creates another."),
			"oc-infra did not create this NodePool, and cannot choose which of its nodes HyperShift removes.")
		return true
	}

	ph := h.d.Begin(plan.StageNodes, plan.AddReplacement, name)
	h.removeDeletedNodes(ph)
	if successor == nil && old.DeletionTimestamp == nil {
		clone, err := old.Clone(h.s, h.nextName(old), labels.Set{
			v1alpha1.PoolAnnotation:      old.Annotations[v1alpha1.PoolAnnotation],
			v1alpha1.ReplacingAnnotation: old.Name, v1alpha1.ReplacedNodeAnnotation: name,
		})
		if ph.Failed(err) {
			return true
		}
		successor = clone
		create(ph, successor, old.Zone(h.all), ", to replace node "+name)
	}
	if successor != nil {
		h.awaitNodes(ph, successor, nodeGate)
	}
	if old != nil && old.DeletionTimestamp == nil {
		h.remove(plan.StageNodes, old, fmt.Sprintf("NodePool %s replaces node %s", successor.Name, name))
	}
	h.awaitDeletions(h.d.Begin(plan.StageNodes, plan.WaitForNodePools, name))
	return true
}

// awaitNodes forecasts the nodes that a NodePool is yet to get, and makes a phase wait for them.
func (h *Provider) awaitNodes(ph *draft.Phase, np *nodepool.NodePool, nodeGate func(*corev1.Node) plan.Gate) {
	ph.Wait(nodesGate(np))
	for _, n := range np.Nodes {
		if ph.Wait(nodeGate(n)); h.IsJoining(n) {
			ph.Sim.RemoveNode(n.Name)
		}
	}
	// The new node gets only what the NodePool has, so the pool of the model adds no label or taint.
	for _, n := range h.addPlannedNodes(ph, &pool.Pool{Pool: v1alpha1.Pool{Name: cmp.Or(pool.NameOn(np), pool.DefaultName)}}, np) {
		ph.Sim.AddNode(n)
	}
}
