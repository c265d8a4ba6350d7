package subscription

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/lists"
)

// Billable names the nodes that are certain to need a subscription.
func (r Report) Billable() []string { return namesOf(r.Nodes, Node.billable) }

// Without returns the Totals and Nodes of the cluster without some of its nodes.
func (r Report) Without(names ...string) Report {
	removed := sets.New(names...)
	return r.withNodes(slices.DeleteFunc(slices.Clone(r.Nodes), func(n Node) bool { return removed.Has(n.Name) }))
}

// WithChanges applies the effect of an action to r, and returns the new Totals and Nodes. before and after are counts from
// before and after the action. Each node that differs between those two is taken from after, or dropped if after lacks it.
func (r Report) WithChanges(before, after Report) Report {
	type nodeStatus struct{ name, status string }
	statuses := func(r Report) sets.Set[nodeStatus] {
		return sets.New(lists.Map(r.Nodes, func(n Node) nodeStatus { return nodeStatus{n.Name, n.Status()} })...)
	}
	changed := sets.New[string]()
	for n := range statuses(before).SymmetricDifference(statuses(after)) {
		changed.Insert(n.name)
	}
	unchangedNodes := lists.Filter(r.Nodes, func(n Node) bool { return !changed.Has(n.Name) })
	changedNodes := lists.Filter(after.Nodes, func(n Node) bool { return changed.Has(n.Name) })
	return r.withNodes(slices.Concat(unchangedNodes, changedNodes))
}

func (r Report) withNodes(nodes []Node) Report {
	if r.BillableNodes == nil {
		return r
	}
	return Report{Nodes: nodes, Totals: sum(nodes, r.BareMetalNodes != nil)}
}
