package planner

import (
	"slices"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/pool"
)

// isDiscoverable reports whether a run with no layout would come to the same one, and changes no node. Then nothing is
// recorded, and a cluster that was set up well by hand has an empty plan.
func (m *maker) isDiscoverable() bool {
	spec, p := m.plan.Layout, m.layout.Pools[0]
	if len(spec.Pools) > 1 || len(spec.Components)+len(spec.ExemptWorkloads) > 0 || !p.Found || p.IsStorage() ||
		p.Name != pool.DefaultName || len(p.Labels) > 0 || p.WorkerRole == v1alpha1.WorkerRoleRemove {
		return false
	}
	if spec.Isolation != v1alpha1.IsolationTaint && m.layout.KeptSelector == nil {
		return false
	}
	if mcp := configPool(m.s, pool.ConfigPoolName); m.layout.ConfigPool() != nil && (mcp == nil || pool.IsCreated(mcp)) {
		return false
	}
	return !slices.ContainsFunc(m.holders(p, false), func(h holder) bool { return len(h.lacks(p, p.Taints)) > 0 })
}
