package planner

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// resolvedLayout is a layout whose pools have been matched with the cluster's nodes and node groups.
type resolvedLayout struct {
	pool.Layout
	// externallyManaged is true if the nodes come from the administrator's own NodePools, and the layout does not ask to change them.
	externallyManaged bool
	// shouldRecord is true if the plan writes the layout into an annotation on the pools' nodes and node groups.
	shouldRecord bool

	draft    *draft.Draft
	provider provider.Provider
}

// resolveLayout matches the draft's layout with the cluster. It returns nil, after adding a finding that blocks the plan, if the
// cluster does not support the layout. recorded is the layout that an earlier run recorded, or nil.
func resolveLayout(d *draft.Draft, in *inputs, recorded *pool.Record) (*resolvedLayout, error) {
	topology := d.Cluster.Topology()
	if topology.HasManagedInfraNodes() {
		d.CheckPhase().Refuse(draft.WholeCluster,
			finding.Advice("Ask Red Hat support for a change. You can still audit the cluster:").Run("oc", "infra", "audit"),
			"On %s, Red Hat manages the infra nodes and what runs on them, and its webhooks deny these changes.", topology.Service)
		return nil, nil
	}
	var volumeZones []string
	for _, instance := range lists.Filter(in.instances, isManagedBy(d.Plan.Layout)) {
		for _, w := range instance.Workloads(d.Cluster) {
			volumeZones = append(volumeZones, disruption.VolumeZones(d.Cluster, w)...)
		}
	}
	resolved, err := pool.Resolve(d.Cluster, d.Plan.Layout, volumeZones)
	if noMachines, ok := errors.AsType[*pool.NoMachinesError](err); ok {
		refuseWithoutMachines(d.CheckPhase(), noMachines.Reason)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Take the layout with its defaults filled in, but keep the accepted risks as the user gave them.
	risks := d.Plan.Layout.AcceptedRisks
	d.Plan.Layout = resolved.Record.Layout
	d.Plan.Layout.AcceptedRisks = risks

	l := &resolvedLayout{Layout: resolved, draft: d, provider: in.provider}
	if topology.Shape == cluster.Hosted {
		l.externallyManaged = !slices.ContainsFunc(l.Pools, func(p *pool.Pool) bool { return !p.Discovered })
		if !supportsHosted(d.CheckPhase(), l) {
			return nil, nil
		}
	}
	if in.options.Layout == nil && EnforcedLayout(d.Cluster) != nil {
		d.Note("The operator enforces InfraLayout %s, and undoes whatever differs from it.", v1alpha1.Name)
	}
	l.shouldRecord = !l.externallyManaged && (recorded != nil || !l.isDiscoverable())
	return l, nil
}

// isDiscoverable reports whether the layout only describes the infra nodes as they are, so that a run without a layout would
// discover the same pool. The plan does not record a discoverable layout, so a cluster that was set up correctly by hand gets an
// empty plan.
func (l *resolvedLayout) isDiscoverable() bool {
	spec := l.draft.Plan.Layout
	if len(spec.Pools) > 1 || len(spec.Components) > 0 || len(spec.ExemptWorkloads) > 0 {
		return false
	}
	p := l.Pools[0]
	if !p.Discovered || p.IsStorage() || p.Name != pool.DefaultName || len(p.Labels) > 0 || p.WorkerRole == v1alpha1.WorkerRoleRemove {
		return false
	}
	if spec.Isolation != v1alpha1.IsolationTaint && l.KeptSelector == nil {
		return false
	}
	if mcp := pool.ConfigPool(l.draft.Cluster, pool.ConfigPoolName); l.ConfigPool() != nil && (mcp == nil || pool.IsCreated(mcp)) {
		return false
	}
	return !slices.ContainsFunc(l.targets(p), func(t provider.Target) bool { return len(t.AddMissing(p, p.Taints)) > 0 })
}

// allTargets returns the Nodes, Machines and node groups that hold a pool's labels and taints. It leaves out the objects that
// the steps so far delete, and a Node that is still joining, because that Node gets them from its Machine.
func (l *resolvedLayout) allTargets(p *pool.Pool) []provider.Target {
	return remainingTargets(l.draft, l.provider, slices.DeleteFunc(slices.Clone(p.Members), l.provider.IsJoining), p.ExistingGroups())
}

// targets is allTargets, but it includes the Machines only if the plan records the layout. A cluster that was set up by hand works
// without labels on its Machines, so missing Machine labels alone are no reason to change it.
func (l *resolvedLayout) targets(p *pool.Pool) []provider.Target {
	return lists.Filter(l.allTargets(p), func(t provider.Target) bool { return l.shouldRecord || t.Level != provider.MachineLevel })
}

// nodeTargets returns the Nodes among allTargets.
func (l *resolvedLayout) nodeTargets(p *pool.Pool) []provider.Target {
	return lists.Filter(l.allTargets(p), func(t provider.Target) bool { return t.Level == provider.NodeLevel })
}

// remainingTargets returns the targets of nodes and node groups, without those that the steps so far remove.
func remainingTargets(d *draft.Draft, nodeProvider provider.Provider, nodes []*corev1.Node, groups []cluster.Object) []provider.Target {
	return slices.DeleteFunc(nodeProvider.Targets(nodes, groups), func(t provider.Target) bool { return d.IsDeleted(t.Object) })
}

// desiredNodes returns the nodes of pools with the labels and taints that they will have. It includes the nodes of Machines that
// are yet to be created.
func (l *resolvedLayout) desiredNodes(pools ...*pool.Pool) []*corev1.Node {
	var nodes []*corev1.Node
	for _, p := range pools {
		for _, n := range p.Members {
			if l.externallyManaged {
				nodes = append(nodes, n)
			} else if !l.provider.IsJoining(n) {
				nodes = append(nodes, p.DesiredNode(n))
			}
		}
		nodes = append(nodes, l.provider.PlannedNodes(p)...)
	}
	return nodes
}

// addsTaints reports whether the plan taints a node of the pool that exists already.
func (l *resolvedLayout) addsTaints(p *pool.Pool) bool {
	return !l.externallyManaged && slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return len(p.MissingTaints(n.Spec.Taints)) > 0 })
}

// taintsToTolerate returns the taints that a pool's components must tolerate. While a node still lacks one of the pool's NoExecute
// taints, they include the temporary taints (see taints.go).
func (l *resolvedLayout) taintsToTolerate(p *pool.Pool) []corev1.Taint {
	lacksNoExecute := func(n *corev1.Node) bool {
		return slices.ContainsFunc(p.MissingTaints(n.Spec.Taints), cluster.IsNoExecute)
	}
	if !l.externallyManaged && slices.ContainsFunc(p.Members, lacksNoExecute) {
		return lists.AppendUnique(p.TaintsToTolerate(), temporaryTaints(p)...)
	}
	return p.TaintsToTolerate()
}

// nodesOutside returns the nodes that are not in a pool. Infra nodes among them are returned without their taints, because
// a taint does not reliably keep a component off an infra node: components often tolerate it, and the plan may remove it.
func (l *resolvedLayout) nodesOutside(p *pool.Pool) []*corev1.Node {
	var nodes []*corev1.Node
	add := func(n *corev1.Node, isInfra bool) {
		if isInfra {
			n = &corev1.Node{ObjectMeta: n.ObjectMeta}
		}
		nodes = append(nodes, n)
	}
	for _, n := range l.draft.Cluster.NodesWhere(func(n *corev1.Node) bool { return l.PoolOfNode(n.Name) == nil }) {
		add(n, cluster.IsInfra(n))
	}
	for _, other := range lists.Filter(l.Pools, func(other *pool.Pool) bool { return other != p }) {
		for _, n := range l.desiredNodes(other) {
			add(n, !other.IsStorage())
		}
	}
	return nodes
}
