package subscription

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/sizing"
)

// Removable names the workers that could be removed before and after a plan.
type Removable struct {
	Before, After []string
	// Unknown says why they are not known, or is "".
	Unknown string
}

// Compare counts a cluster before and after a plan, and works out what removing workers would save.
func Compare(before, after *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, removable Removable) Change {
	c := Change{Before: Count(before, exempt), After: Count(after, exempt), Removable: []string{}, Notes: []string{}}
	for _, n := range after.NodesWhere(IsWorker) {
		if before.Node(n.Name) != nil {
			c.Freed = c.Freed.Plus(evictableRequests(before, n.Name)).Minus(evictableRequests(after, n.Name))
		}
	}
	if c.After.BillableNodes == nil || c.Before.BillableNodes == nil {
		return c
	}
	billableInfra := lists.Filter(c.After.Nodes, func(n Node) bool { return n.billable() && n.Role == Infra })
	addsExemptNode := slices.ContainsFunc(c.After.Nodes, func(n Node) bool { return before.Node(n.Name) == nil && !n.billable() })
	if addsExemptNode && len(after.Nodes()) > len(before.Nodes()) && *c.After.BillableNodes >= *c.Before.BillableNodes {
		c.note("New infra nodes save nothing until workers are removed.")
	}
	c.noteBillableInfra(billableInfra)
	if len(billableInfra) > 0 && isARO(after) {
		c.note("%s For new machines, pass such a size as `--instance-type`.", aroLimits)
	}
	// Freed can be negative: applications that are evicted from adopted nodes may request more than the components did.
	if min(c.Freed.MilliCPU, c.Freed.Memory) >= 0 && c.Freed != (sizing.Amount{}) {
		c.note("The move frees %s of requests on the workers.", c.Freed)
	}
	if removable.Unknown != "" {
		c.note("The number of removable workers is not known: %s.", removable.Unknown)
		return c
	}
	c.Removable = append(c.Removable, removable.After...)
	c.RemovableWorkers = new(len(removable.After))
	c.RemovableBefore = new(len(removable.Before))
	c.CorePairsIfRemoved = c.After.Without(c.Removable...).CorePairs
	c.noteRemovable(len(removable.Before), after.Origin().Usage)
	return c
}

// noteBillableInfra says why infra nodes would be billable after the plan, once for each reason.
func (c *Change) noteBillableInfra(nodes []Node) {
	for _, same := range lists.GroupBy(nodes, func(n Node) string { return n.Reason }) {
		names := lists.Map(same, func(n Node) string { return n.Name })
		c.note("%s would be billable (%s): %s.", phrase.Count(len(names), "infra node"), phrase.ShortList(names), same[0].Reason)
	}
}

func (c *Change) noteRemovable(removableBefore int, usage cluster.Usage) {
	if len(c.Removable) == 0 {
		c.note("No worker could be removed afterwards while leaving enough capacity to drain another worker.")
		return
	}
	workers := phrase.Count(len(c.Removable), "worker")
	saving := ""
	if c.CorePairsIfRemoved != nil {
		saving = ", which would leave " + phrase.Count(*c.CorePairsIfRemoved, "core-pair")
	}
	comparison := ""
	switch {
	case removableBefore >= len(c.Removable):
		comparison = " The same number could be removed without this plan."
	case removableBefore > 0:
		comparison = fmt.Sprintf(" Without this plan, %d could be removed.", removableBefore)
	}
	basis := "resource requests"
	if usage.Source() != cluster.FromRequests {
		basis += " and measured use"
	}
	c.note("Based on %s, %s could then be removed (%s)%s.%s", basis, workers, phrase.ShortList(c.Removable), saving, comparison)
}

func (c *Change) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// IsWorker reports whether a node has no role that could make it exempt.
func IsWorker(n *corev1.Node) bool { return roleOf(n) == Worker }

// evictableRequests adds up the requests of the pods that would need another node if this node were removed.
func evictableRequests(s *cluster.Snapshot, node string) (sum sizing.Amount) {
	for _, pod := range drain.Pods(s, node) {
		sum = sum.Plus(sizing.Requests(&pod.Spec))
	}
	return sum
}
