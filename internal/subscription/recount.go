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

// WithChanges returns the Totals and Nodes after the changes that lead from one other count to another.
func (r Report) WithChanges(before, after Report) Report {
	type state struct{ name, status string }
	states := func(r Report) sets.Set[state] {
		return sets.New(lists.Map(r.Nodes, func(n Node) state { return state{n.Name, n.Status()} })...)
	}
	was, is := states(before), states(after)
	outdated := sets.New(lists.Map(was.SymmetricDifference(is).UnsortedList(), func(s state) string { return s.name })...)
	return r.withNodes(append(lists.Filter(r.Nodes, func(n Node) bool { return !outdated.Has(n.Name) }),
		lists.Filter(after.Nodes, func(n Node) bool { return outdated.Has(n.Name) })...))
}

func (r Report) withNodes(nodes []Node) Report {
	if r.BillableNodes == nil {
		return r
	}
	return Report{Nodes: nodes, Totals: sum(nodes, r.BareMetalNodes != nil)}
}
