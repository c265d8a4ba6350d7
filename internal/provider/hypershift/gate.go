package hypershift

import (
	"cmp"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// Gate implements provider.Provider.
func (h *Provider) Gate(p *pool.Pool) (gate plan.Gate, missing int) {
	for _, entry := range p.NodePools {
		if np := entry.Existing; np != nil && entry.StaysInPool() {
			missing += max(0, int(np.Replicas())-len(np.Nodes))
			if h.mustWaitFor(p, np) {
				gate = plan.Worse(gate, nodesGate(np))
			}
		}
	}
	return gate, missing
}

// FinalGate implements provider.Provider.
func (h *Provider) FinalGate(p *pool.Pool) (gate plan.Gate) {
	for _, entry := range p.NodePools {
		if entry.Existing != nil && entry.StaysInPool() {
			gate = plan.Worse(gate, nodesGate(entry.Existing))
		}
	}
	return gate
}

// mustWaitFor reports whether the components move only after a NodePool has all of its nodes. They do not wait if the pool already
// runs components and the NodePool has had ample time to create its nodes, unless it is to replace another NodePool.
func (h *Provider) mustWaitFor(p *pool.Pool, np *nodepool.NodePool) bool {
	isReplacement := h.nodePool(np.Annotations[v1alpha1.ReplacingAnnotation]) != nil
	mayBeProvisioning := np.CreationTimestamp.IsZero() ||
		h.snapshot.Origin().CapturedAt.Before(np.CreationTimestamp.Add(provider.MaxProvisioningTime))
	return isReplacement || mayBeProvisioning || !p.RunsComponents(h.snapshot)
}

// nodesGate passes once a NodePool has its nodes.
func nodesGate(np *nodepool.NodePool) plan.Gate {
	fix := finding.Advicef("On the management cluster, read the conditions of %s.", np.Ref())
	switch {
	case len(np.Nodes) >= int(np.Replicas()):
		return plan.Gate{}
	case np.WhyInvalid() != "":
		return plan.MachineFailed.Gate(fix, "HyperShift cannot create the machines of NodePool %s: %s", np.Name, np.WhyInvalid())
	}
	return plan.MachineProvisioning.Gate(fix, "NodePool %s has %d of %s: %s", np.Name, len(np.Nodes),
		phrase.Count(int(np.Replicas()), "node"), cmp.Or(np.MachineProblems(), "its machines are starting"))
}
