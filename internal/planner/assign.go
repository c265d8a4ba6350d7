package planner

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/pool"
)

// mover is an instance that the layout manages. An agent has no pool: it runs on all.
type mover struct {
	component.Instance
	pool   *pool.Pool
	target component.Target
}

// assign decides where each instance goes.
func (m *maker) assign() {
	everywhere := component.Target{Cluster: m.s, DiscoveredPool: true}
	for _, p := range m.layout.Pools {
		everywhere.Taints = filter.AppendNew(everywhere.Taints, m.toTolerate(p)...)
		everywhere.DiscoveredPool = everywhere.DiscoveredPool && p.Found
		everywhere.Nodes = append(everywhere.Nodes, m.nodesOf(p)...)
	}
	for _, in := range m.instances {
		wish := component.LayoutSettingsFor(in, m.plan.Layout.Components)
		p := m.layout.Named(wish.Pool)
		switch {
		case !wish.Manage:
			if !in.Agent && in.Unseen == "" && !in.NothingToPlace() && !m.isDeclined(in) {
				m.plan.Suggested = filter.AppendNew(m.plan.Suggested, in.Component())
			}
		case in.Unseen != "":
			m.reportUnseen(in)
		case in.Unmanaged:
			m.note("%s is left as it is: its managementState is Unmanaged, so its operator would ignore a change.", in.Name)
		case in.NothingToPlace():
			m.reportUnplaced(in, p, everywhere.Taints)
		case in.Agent:
			m.reportUnplaced(in, p, everywhere.Taints)
			m.movers = append(m.movers, mover{Instance: in, target: everywhere})
		case p == nil:
			m.note("No component moves, because the layout has no Infra pool.")
		case in.KeepIfPinned && !wish.Named && m.isPinnedElsewhere(in, everywhere.Nodes) && !in.ConfinedTo(m.target(in, p)):
			m.note("%s stays where its owner has pinned it. To move it, name %[1]s under the layout's components.", in.Name)
		default:
			m.reportUnplaced(in, p, everywhere.Taints)
			m.movers = append(m.movers, mover{in, p, m.target(in, p)})
		}
	}
}

// target describes a pool to an instance that is to run on it.
func (m *maker) target(in component.Instance, p *pool.Pool) component.Target {
	return component.Target{
		Selector: p.Selector, Taints: m.toTolerate(p), Nodes: m.nodesOf(p), Cluster: m.s, Others: m.nodesOutside(p),
		DiscoveredPool: p.Found, Named: slices.ContainsFunc(slices.Collect(maps.Keys(m.plan.Layout.Components)), in.Is),
	}
}

// toTolerate adds the temporary NoSchedule taints to a pool's own, for as long as a node lacks the NoExecute ones.
func (m *maker) toTolerate(p *pool.Pool) []corev1.Taint {
	if !m.frozen && slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return slices.ContainsFunc(p.Missing(n.Spec.Taints), isNoExecute) }) {
		return filter.AppendNew(p.ToTolerate(), standIns(p)...)
	}
	return p.ToTolerate()
}

// nodesOutside returns the nodes that are not a pool's. Infra nodes among them come without their taints, which
// components tend to tolerate and the plan may remove: only a selector keeps a component off them.
func (m *maker) nodesOutside(p *pool.Pool) []*corev1.Node {
	untainted := func(n *corev1.Node) *corev1.Node { return &corev1.Node{ObjectMeta: n.ObjectMeta} }
	var nodes []*corev1.Node
	for _, n := range m.s.NodesWhere(func(n *corev1.Node) bool { return m.layout.Of(n.Name) == nil }) {
		if cluster.IsInfra(n) {
			n = untainted(n)
		}
		nodes = append(nodes, n)
	}
	for _, other := range filter.Where(m.layout.Pools, func(other *pool.Pool) bool { return other != p }) {
		for _, n := range m.nodesOf(other) {
			if !other.IsStorage() {
				n = untainted(n)
			}
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// isDeclined reports whether the layout says to leave the instance alone, as opposed to not naming it.
func (m *maker) isDeclined(in component.Instance) bool {
	for name, entry := range m.plan.Layout.Components {
		if in.Is(name) && entry.Manage != nil && !*entry.Manage {
			return true
		}
	}
	return false
}

func (m *maker) isPinnedElsewhere(in component.Instance, infra []*corev1.Node) bool {
	placements, _ := in.Placements() // MoveTo reports an unreadable one.
	return slices.ContainsFunc(placements, func(p component.Placement) bool { return p.PinnedElsewhere(infra) })
}

// reportUnseen keeps a run on a real cluster from succeeding without a component that it was meant to move.
func (m *maker) reportUnseen(in component.Instance) {
	m.unchecked(audit.PlacementUnschedulable, fmt.Sprintf("%s is not planned: %s", in.Name, in.Unseen))
	if m.s.Origin().Live && picks(m.options.Only, in) {
		m.raise(unsupportedCluster.On(cluster.Ref{Kind: "Component", Name: in.Name}, "It cannot be read: "+sentence(in.Unseen), finding.Advice(
			fmt.Sprintf("Get permission to read it, or leave it alone with `components: {%s: {manage: false}}`.", in.Component()))))
	}
}

// dropped returns the instances that an earlier layout moved, and this one no longer names.
func (m *maker) dropped() []component.Instance {
	return filter.Where(m.instances, func(in component.Instance) bool {
		return in.Object != nil && !in.Agent && !component.LayoutSettingsFor(in, m.plan.Layout.Components).Manage && !m.isDeclined(in) &&
			len(m.recordOf(in.Object).Of(ownedBy(in.Name))) > 0
	})
}

func ownedBy(owner string) func(edit.Entry) bool {
	return func(e edit.Entry) bool { return e.Owner == owner }
}

// volumeZones returns the zones that hold a volume of a component that moves.
func (m *maker) volumeZones() []string {
	var zones []string
	for _, in := range m.instances {
		if !component.LayoutSettingsFor(in, m.plan.Layout.Components).Manage {
			continue
		}
		for _, w := range in.Workloads(m.s) {
			for _, claim := range claimsOf(w) {
				zones = filter.AppendNew(zones, zonesOf(volumeOf(m.s, w.Object.GetNamespace(), claim))...)
			}
		}
	}
	return zones
}
