// Package hypershift is the Provider for a hosted cluster, whose nodes come from NodePools on its management cluster.
//
// It changes only the NodePools that oc-infra created. It never edits a field that would make HyperShift replace a node,
// because HyperShift would not check the node's data or wait for the components. It creates another NodePool instead.
package hypershift

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/nodepool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// Provider implements provider.Provider.
type Provider struct {
	d       *draft.Draft
	s       *cluster.Snapshot
	drainer provider.Drainer
	all     []*nodepool.NodePool
	record  pool.Record
	// names holds the name of every NodePool that exists or is planned.
	names []string
	// clones holds the NodePools that the pools are yet to get, by name.
	clones       map[string]*nodepool.NodePool
	plannedNodes map[*pool.Pool][]forecast.NewNode
}

// New returns a Provider that adds its steps to a draft.
func New(d *draft.Draft, drainer provider.Drainer) *Provider {
	all, err := nodepool.List(d.Cluster)
	d.Failed(err)
	return &Provider{
		d: d, s: d.Cluster, drainer: drainer, all: all, names: phrase.Names(d.Cluster.Objects(cluster.NodePools)),
		clones: map[string]*nodepool.NodePool{}, plannedNodes: map[*pool.Pool][]forecast.NewNode{},
	}
}

// IsInUse reports whether the cluster's NodePools were read.
func IsInUse(s *cluster.Snapshot) bool { return len(cluster.OwnNodePools(s)) > 0 }

// Groups returns the NodePools that oc-infra created.
func (h *Provider) Groups() []cluster.Object {
	return lists.Filter(cluster.OwnNodePools(h.s), func(o cluster.Object) bool { return pool.IsCreated(o) })
}

// NodesOf returns the nodes of NodePools.
func (h *Provider) NodesOf(groups ...cluster.Object) []*corev1.Node {
	return lists.FlatMap(groups, func(o cluster.Object) []*corev1.Node { return h.named(o.GetName()).Nodes })
}

// named returns a NodePool that exists, or nil.
func (h *Provider) named(name string) *nodepool.NodePool {
	np, _ := lists.Find(h.all, func(np *nodepool.NodePool) bool { return np.Name == name })
	return np
}

// latest returns a NodePool as the steps so far leave it.
func (h *Provider) latest(np *nodepool.NodePool) *nodepool.NodePool {
	latest, err := nodepool.Read(h.s, draft.Latest(h.d, np.Object))
	h.d.Failed(err)
	return cmp.Or(latest, np)
}

// Targets returns the Nodes and then the NodePools. HyperShift copies labels and taints to a Node only once, so a Node
// inherits nothing that is added later.
func (h *Provider) Targets(nodes []*corev1.Node, groups []cluster.Object) []provider.Target {
	var targets []provider.Target
	for _, n := range nodes {
		t := provider.NodeTarget(draft.Latest(h.d, n))
		if np := h.named(n.Labels[cluster.NodePoolLabel]); np != nil {
			t.Group = np.Object
		}
		targets = append(targets, t)
	}
	for _, group := range groups {
		np := h.latest(h.named(group.GetName()))
		targets = append(targets, provider.Target{
			Level: provider.GroupLevel, Kind: cluster.NodePools, Object: np.Object, Nodes: np.Nodes,
			Labels: np.Spec.NodeLabels, Taints: np.Spec.Taints, LabelsField: nodepool.LabelsField, TaintsField: nodepool.TaintsField,
		})
	}
	return targets
}

// IsJoining implements provider.Provider.
func (h *Provider) IsJoining(n *corev1.Node) bool { return health.IsStarting(h.s, n) }

// IsBeingRemoved reports whether a node's NodePool is being deleted, or is gone.
func (h *Provider) IsBeingRemoved(n *corev1.Node) bool {
	name := n.Labels[cluster.NodePoolLabel]
	np := h.named(name)
	return name != "" && (np == nil && h.s.WhyIncomplete(cluster.NodePools, h.all[0].Namespace) == "" || np != nil && np.DeletionTimestamp != nil)
}

// Gate implements provider.Provider.
func (h *Provider) Gate(p *pool.Pool) (gate plan.Gate, missing int) {
	for _, entry := range p.NodePools {
		if np := entry.Existing; np != nil && entry.Stays() {
			if missing += max(0, int(np.Replicas())-len(np.Nodes)); h.isAwaited(p, np) {
				gate = plan.Worse(gate, nodesGate(np))
			}
		}
	}
	return gate, missing
}

// FinalGate implements provider.Provider.
func (h *Provider) FinalGate(p *pool.Pool) (gate plan.Gate) {
	for _, entry := range p.NodePools {
		if entry.Existing != nil && entry.Stays() {
			gate = plan.Worse(gate, nodesGate(entry.Existing))
		}
	}
	return gate
}

// isAwaited reports whether the components wait for a NodePool's missing nodes. A pool that already runs components does
// without the node of an old NodePool, unless a replacement depends on it.
func (h *Provider) isAwaited(p *pool.Pool, np *nodepool.NodePool) bool {
	isServing := slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return pool.RunsPinnedPods(h.s, n) })
	return !isServing || h.named(np.Annotations[v1alpha1.ReplacingAnnotation]) != nil || np.CreationTimestamp.IsZero() ||
		h.s.Origin().CapturedAt.Before(np.CreationTimestamp.Add(provider.MaxProvisioningTime))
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

// SyncHealthChecks implements provider.Provider with each NodePool's autoRepair, for which HyperShift keeps a MachineHealthCheck.
func (h *Provider) SyncHealthChecks(stage plan.Stage, pools []*pool.Pool) {
	ph := h.d.Begin(stage, plan.WriteHealthChecks, "")
	for _, p := range lists.Filter(pools, func(p *pool.Pool) bool { return len(p.NodePools) > 0 }) {
		steps := len(ph.Steps)
		for _, o := range h.d.Predicted().Objects(cluster.NodePools) {
			if pool.IsCreated(o) && pool.NameOn(o) == p.Name && o.GetDeletionTimestamp() == nil && h.isOwn(o) {
				ph.Patch(cluster.NodePools, o, "", "", edit.Change{Field: nodepool.AutoRepairField, Value: p.Machines.HealthCheck, Unrecorded: true})
			}
		}
		if p.Machines.HealthCheck {
			provider.CheckHealthCheckData(ph, p, cluster.Ref{Kind: "Pool", Name: p.Name}, "HyperShift's autoRepair", len(ph.Steps) > steps)
		}
	}
}

// isOwn reports whether a NodePool is one of this cluster's, or is planned.
func (h *Provider) isOwn(o cluster.Object) bool {
	return o.GetNamespace() == h.all[0].Namespace && (h.named(o.GetName()) != nil || h.clones[o.GetName()] != nil)
}

// Validate says beforehand which writes go to the management cluster.
func (h *Provider) Validate() {
	if slices.ContainsFunc(h.d.Phases, func(ph *draft.Phase) bool {
		return slices.ContainsFunc(ph.Steps, func(step plan.Step) bool { return cluster.OnManagementCluster(step.Object.GroupKind()) })
	}) {
		h.d.Note("The NodePools are on the management cluster, which apply reaches with --management-kubeconfig or --management-context. " +
			"Each infra node has its own, so that oc-infra can choose which node " +
			"is removed. A new size replaces the nodes one at a time. Other labels and taints replace none. Upgrade these NodePools " +
			"together with the cluster's others.")
	}
}
