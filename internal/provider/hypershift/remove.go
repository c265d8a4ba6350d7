package hypershift

import (
	"fmt"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// ScaleDown plans to delete a pool's surplus NodePools.
func (h *Provider) ScaleDown(stage plan.Stage, p *pool.Pool, source string) {
	for _, entry := range p.NodePools {
		if entry.Surplus {
			h.drainAndDelete(stage, entry.Existing, provider.ScaleDownReason(p, source))
		}
	}
}

// Release plans to delete the released NodePools. oc-infra never adopts a NodePool, so there is none to restore.
func (h *Provider) Release(stage plan.Stage, released provider.Released) {
	created := lists.Filter(released.Created, func(o cluster.Object) bool { return o.GetDeletionTimestamp() == nil })
	// All the nodes are cordoned first, so that no pod is evicted from one of them onto the next.
	ph := h.draft.BeginPhase(stage, plan.CordonNodes, "")
	for _, n := range h.NodesOf(created...) {
		h.drainer.Cordon(ph, n)
	}
	h.removeDeletedNodes(ph)
	for _, o := range created {
		reason := fmt.Sprintf("the layout no longer has NodePool %s", o.GetName())
		if released.ByRevert {
			reason = fmt.Sprintf("the revert deletes NodePool %s, which oc-infra created", o.GetName())
		}
		h.drainAndDelete(stage, h.nodePool(o.GetName()), reason)
	}
	h.awaitDeletions(h.draft.BeginPhase(stage, plan.WaitForNodePools, ""))
}

// drainAndDelete plans to drain a NodePool's nodes, and then to delete it.
func (h *Provider) drainAndDelete(stage plan.Stage, np *nodepool.NodePool, reason string) {
	ph := h.draft.BeginPhase(stage, plan.DrainMachine, np.Name)
	if whyIncomplete := h.snapshot.WhyIncomplete(cluster.Nodes, ""); whyIncomplete != "" {
		ph.Refuse(np.Ref(), ph.AccessFix("nodes"), "The NodePool is not deleted, because its nodes are not known: %s", whyIncomplete)
	}
	for _, n := range np.Nodes {
		h.drainer.Cordon(ph, n)
	}
	for _, n := range np.Nodes {
		provider.CheckNodeData(ph, n)
		h.drainer.Drain(ph, n)
	}
	ph = h.draft.BeginPhase(stage, plan.RemoveMachine, np.Name)
	for _, n := range np.Nodes {
		provider.AddRemoval(ph, plan.Removal{Object: cluster.RefOf(n), Node: n.Name, Reason: reason})
	}
	if len(np.Nodes) == 0 && np.Replicas() > 0 {
		provider.AddRemoval(ph, plan.Removal{Object: np.Ref(), Reason: reason})
	}
	ph.Delete(cluster.NodePools, np.Object, "once its nodes are drained")
}

// removeDeletedNodes takes the nodes of the NodePools that are being deleted out of the forecast.
func (h *Provider) removeDeletedNodes(ph *draft.Phase) {
	for _, n := range h.snapshot.NodesWhere(h.IsBeingRemoved) {
		ph.Sim.RemoveNode(n.Name)
		ph.Deleted.Insert(cluster.RefOf(n))
	}
}

// awaitDeletions makes a phase wait until HyperShift has removed the machines of oc-infra's deleted NodePools.
func (h *Provider) awaitDeletions(ph *draft.Phase) {
	for _, np := range h.nodePools {
		if pool.IsCreated(np) && np.DeletionTimestamp != nil {
			ph.Deleted.Insert(np.Ref())
			ph.Wait(plan.MachineDeleting.Gate(finding.Advice("On the management cluster, the conditions of its Machines say what delays them."),
				"NodePool %s is being deleted", np.Name))
		}
	}
}

// CancelDrains implements provider.Provider.
func (h *Provider) CancelDrains(ph *draft.Phase, pools []*pool.Pool, _ provider.Released) {
	for _, p := range pools {
		for _, entry := range p.NodePools {
			if entry.Existing != nil && entry.StaysInPool() && !needsSuccessor(h.draft, p, entry) {
				for _, n := range entry.Existing.Nodes {
					h.drainer.Uncordon(ph, n)
				}
			}
		}
	}
}
