// Package hypershift is the Provider for a hosted cluster, whose nodes come from NodePools on its management cluster.
//
// It changes only the NodePools that oc-infra created. It never edits a field that would make HyperShift replace a node,
// because HyperShift would not check the node's data or wait for the components. It creates another NodePool instead.
package hypershift

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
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
	draft    *draft.Draft
	snapshot *cluster.Snapshot
	drainer  provider.Drainer
	// nodePools are all of this hosted cluster's NodePools, whoever created them. It is empty if one of them cannot be
	// decoded. The draft then has an error, but planning goes on.
	nodePools []*nodepool.NodePool
	// namespace is the namespace of the NodePools on the management cluster.
	namespace string
	// record is the layout that new NodePools are annotated with.
	record pool.Record
	// usedNames holds the name of every NodePool that exists or is planned.
	usedNames []string
	// clones holds the NodePools that the pools are yet to get, by name.
	clones map[string]*nodepool.NodePool
	// plannedNodes holds the nodes that each pool is yet to get.
	plannedNodes map[*pool.Pool][]forecast.NewNode
}

// New returns a Provider that adds its steps to a draft.
func New(d *draft.Draft, drainer provider.Drainer) *Provider {
	nodePools, err := nodepool.List(d.Cluster)
	d.Failed(err)
	var namespace string
	if len(nodePools) > 0 {
		namespace = nodePools[0].Namespace
	}
	return &Provider{
		draft: d, snapshot: d.Cluster, drainer: drainer, nodePools: nodePools, namespace: namespace,
		usedNames: phrase.Names(d.Cluster.Objects(cluster.NodePools)),
		clones:    map[string]*nodepool.NodePool{}, plannedNodes: map[*pool.Pool][]forecast.NewNode{},
	}
}

// IsInUse reports whether the cluster's NodePools were read.
func IsInUse(s *cluster.Snapshot) bool { return len(cluster.OwnNodePools(s)) > 0 }

// Groups returns the NodePools that oc-infra created.
func (h *Provider) Groups() []cluster.Object {
	var created []cluster.Object
	for _, np := range h.nodePools {
		if pool.IsCreated(np) {
			created = append(created, np.Object)
		}
	}
	return created
}

// NodesOf returns the nodes of NodePools.
func (h *Provider) NodesOf(groups ...cluster.Object) []*corev1.Node {
	return lists.FlatMap(groups, func(o cluster.Object) []*corev1.Node { return h.nodePool(o.GetName()).Nodes })
}

// nodePool returns the existing NodePool with a name, or nil.
func (h *Provider) nodePool(name string) *nodepool.NodePool {
	np, _ := lists.Find(h.nodePools, func(np *nodepool.NodePool) bool { return np.Name == name })
	return np
}

// latestNodePool returns a NodePool with the changes of the steps that have been planned so far.
func latestNodePool(d *draft.Draft, np *nodepool.NodePool) *nodepool.NodePool {
	latest, err := nodepool.Read(d.Cluster, draft.Latest(d, np.Object))
	d.Failed(err)
	return cmp.Or(latest, np)
}

// Targets returns the Nodes and then the NodePools. HyperShift copies labels and taints to a Node only once, so a Node
// inherits nothing that is added later.
func (h *Provider) Targets(nodes []*corev1.Node, groups []cluster.Object) []provider.Target {
	var targets []provider.Target
	for _, n := range nodes {
		t := provider.NodeTarget(draft.Latest(h.draft, n))
		if np := h.nodePool(n.Labels[cluster.NodePoolLabel]); np != nil {
			t.Group = np.Object
		}
		targets = append(targets, t)
	}
	for _, group := range groups {
		np := latestNodePool(h.draft, h.nodePool(group.GetName()))
		targets = append(targets, provider.Target{
			Level: provider.GroupLevel, Kind: cluster.NodePools, Object: np.Object, Nodes: np.Nodes,
			Labels: np.Spec.NodeLabels, Taints: np.Spec.Taints, LabelsField: nodepool.LabelsField, TaintsField: nodepool.TaintsField,
		})
	}
	return targets
}

// IsJoining implements provider.Provider.
func (h *Provider) IsJoining(n *corev1.Node) bool { return health.IsStarting(h.snapshot, n) }

// IsBeingRemoved reports whether a node's NodePool is being deleted, or is gone.
func (h *Provider) IsBeingRemoved(n *corev1.Node) bool {
	name := n.Labels[cluster.NodePoolLabel]
	if name == "" {
		return false
	}
	if np := h.nodePool(name); np != nil {
		return np.DeletionTimestamp != nil
	}
	return h.snapshot.WhyIncomplete(cluster.NodePools, h.namespace) == ""
}

// SyncHealthChecks implements provider.Provider with each NodePool's autoRepair, for which HyperShift keeps a MachineHealthCheck.
func (h *Provider) SyncHealthChecks(stage plan.Stage, pools []*pool.Pool) {
	ph := h.draft.BeginPhase(stage, plan.WriteHealthChecks, "")
	for _, p := range lists.Filter(pools, func(p *pool.Pool) bool { return len(p.NodePools) > 0 }) {
		stepsBefore := len(ph.Steps)
		for _, o := range h.draft.Predicted().Objects(cluster.NodePools) {
			if pool.IsCreated(o) && pool.RecordedPoolName(o) == p.Name && o.GetDeletionTimestamp() == nil && h.belongsToCluster(o) {
				ph.Patch(cluster.NodePools, o, "", "", edit.Change{Field: nodepool.AutoRepairField, Value: p.Machines.HealthCheck, Unrecorded: true})
			}
		}
		if p.Machines.HealthCheck {
			planWritesCheck := len(ph.Steps) > stepsBefore
			provider.CheckHealthCheckData(ph, p, cluster.Ref{Kind: "Pool", Name: p.Name}, "HyperShift's autoRepair", planWritesCheck)
		}
	}
}

// belongsToCluster reports whether an existing or planned NodePool belongs to this hosted cluster.
func (h *Provider) belongsToCluster(o cluster.Object) bool {
	return o.GetNamespace() == h.namespace && (h.nodePool(o.GetName()) != nil || h.clones[o.GetName()] != nil)
}

// Validate adds a note about the management cluster, if the plan writes to it.
func (h *Provider) Validate() {
	writesToManagementCluster := func(step plan.Step) bool { return cluster.OnManagementCluster(step.Object.GroupKind()) }
	for _, ph := range h.draft.Phases {
		if slices.ContainsFunc(ph.Steps, writesToManagementCluster) {
			h.draft.Note("The NodePools are on the management cluster, which apply reaches with --management-kubeconfig or --management-context. " +
				"Each infra node has its own NodePool, so that oc-infra can choose which node is removed. A new size replaces the nodes " +
				"one at a time. Changing labels or taints replaces no node. Upgrade these NodePools together with the cluster's other NodePools.")
			return
		}
	}
}
