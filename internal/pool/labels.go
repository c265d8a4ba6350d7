package pool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// chooseLabels sets a pool's Selector and NodeLabels.
func (r *resolver) chooseLabels(p *Pool) {
	p.Selector = labels.Set{cluster.InfraRole: MostCommonLabelValue(p.representativeNodes(), cluster.InfraRole)}
	if len(r.pools) > 1 || r.needsPoolLabel(p) {
		p.Selector[v1alpha1.PoolLabel] = p.Name
	}
	p.NodeLabels = labels.Merge(p.Labels, p.Selector)
	if p.Selector.Has(v1alpha1.PoolLabel) && len(p.infraLabelValues()) > 1 {
		delete(p.Selector, cluster.InfraRole) // No single value of the infra label matches every node of the pool.
	}
	if !p.Discovered {
		p.NodeLabels[cluster.LegacyRole] = "infra"
	}
	if p.IsStorage() {
		// ODF selects nodes by the label's key alone, so the label keeps the value that the nodes already have.
		p.NodeLabels[cluster.StorageLabel] = MostCommonLabelValue(p.representativeNodes(), cluster.StorageLabel)
	}
}

// needsPoolLabel reports whether components must select the pool by the pool label too. That is so if the infra label alone
// would let them onto nodes outside the pool, or keep them off nodes that the layout names.
func (r *resolver) needsPoolLabel(p *Pool) bool {
	hasPoolLabel := func(n *corev1.Node) bool { return n.Labels[v1alpha1.PoolLabel] == p.Name }
	switch {
	case slices.ContainsFunc(p.membersAndTemplates(), hasPoolLabel):
		return true
	case p.isRecorded():
		// Otherwise, giving some other node the infra label would change every component's node selector, and restart its pods.
		return false
	case !p.Discovered && len(p.infraLabelValues()) > 1:
		return true
	}
	tolerations := lists.Map(p.TaintsToTolerate(), func(t corev1.Taint) corev1.Toleration {
		return corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists}
	})
	return slices.ContainsFunc(r.snapshot.Nodes(), func(n *corev1.Node) bool {
		return !p.HasNode(n.Name) && HasLabels(n, p.Selector) && len(cluster.Untolerated(n.Spec.Taints, tolerations)) == 0
	})
}

// isRecorded reports whether oc-infra has written a Record on any of the pool's nodes, MachineSets or NodePools.
func (p *Pool) isRecorded() bool {
	return slices.ContainsFunc(p.Members, func(n *corev1.Node) bool { return RecordedPoolName(n) != "" }) ||
		slices.ContainsFunc(p.ExistingGroups(), func(set cluster.Object) bool { return RecordedPoolName(set) != "" })
}

// infraLabelValues returns, sorted, the values that the infra label has on the pool's nodes and templates.
func (p *Pool) infraLabelValues() []string {
	values := sets.New[string]()
	for _, n := range p.membersAndTemplates() {
		if value, ok := n.Labels[cluster.InfraRole]; ok {
			values.Insert(value)
		}
	}
	return sets.List(values)
}

// MostCommonLabelValue returns the most common value of a label, or "". New nodes get that value, because selectors may depend on it.
func MostCommonLabelValue(nodes []*corev1.Node, key string) string {
	counts, best := map[string]int{}, ""
	for _, n := range nodes {
		if value, ok := n.Labels[key]; ok {
			counts[value]++
			if counts[value] > counts[best] || counts[value] == counts[best] && value < best {
				best = value
			}
		}
	}
	return best
}
