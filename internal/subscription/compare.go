package subscription

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Compare counts a cluster before and after a plan, and works out what removing workers would save.
func Compare(before, after *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload) Change {
	c := Change{Before: Count(before, exempt), After: Count(after, exempt), Removable: []string{}, Notes: []string{}}
	for _, n := range after.NodesWhere(isWorker) {
		was, is := requested(before, n.Name), requested(after, n.Name)
		if before.Node(n.Name) != nil {
			c.Freed.MilliCPU += was.MilliCPU - is.MilliCPU
			c.Freed.MemoryBytes += was.MemoryBytes - is.MemoryBytes
		}
	}
	if c.After.BillableNodes == nil || c.Before.BillableNodes == nil {
		return c
	}
	billed := filter.Where(c.After.Nodes, func(n Node) bool { return n.billable() && n.Role == Infra })
	saves := slices.ContainsFunc(c.After.Nodes, func(n Node) bool { return before.Node(n.Name) == nil && !n.billable() })
	if saves && len(after.Nodes()) > len(before.Nodes()) && *c.After.BillableNodes >= *c.Before.BillableNodes {
		c.note("New infra nodes save nothing until workers are removed.")
	}
	c.noteBilled(billed)
	if len(billed) > 0 && isARO(after) {
		c.note("%s For new machines, pass such a size as `--instance-type`.", aroLimits)
	}
	// Applications evicted from adopted nodes may take more than the components give back.
	if min(c.Freed.MilliCPU, c.Freed.MemoryBytes) >= 0 && c.Freed != (Room{}) {
		c.note("The move frees %s of requests on the workers.", c.Freed)
	}
	if why := after.Unseen(cluster.Pods, ""); why != "" {
		c.note("How many workers could go cannot be told: %s.", why)
		return c
	}

	c.Removable = removableWorkers(after)
	already := len(c.Removable)
	if before != after {
		already = len(removableWorkers(before))
	}
	c.RemovableWorkers, c.RemovableBefore = ptr.To(len(c.Removable)), &already
	c.CorePairsIfRemoved = corePairs(after, named(c.After.Nodes, func(n Node) bool {
		return n.billable() && !slices.Contains(c.Removable, n.Name)
	}), cpusPerPair)
	c.noteRemovable(already)
	return c
}

// noteBilled says why infra nodes would be billable after the plan, once for each reason.
func (c *Change) noteBilled(nodes []Node) {
	var reasons []string
	for _, n := range nodes {
		reasons = filter.AppendNew(reasons, n.Reason)
	}
	for _, reason := range reasons {
		names := named(nodes, func(n Node) bool { return n.Reason == reason })
		c.note("%s would be billable (%s): %s.", phrase.Count(len(names), "infra node"), phrase.Some(names), reason)
	}
}

func (c *Change) noteRemovable(already int) {
	if len(c.Removable) == 0 {
		c.note("No worker could be removed afterwards and leave room to drain another.")
		return
	}
	workers, saving := phrase.Count(len(c.Removable), "worker"), ""
	if len(c.Removable) == mostRemovable {
		workers = "at least " + workers
	}
	if c.CorePairsIfRemoved != nil {
		saving = ", which would leave " + phrase.Count(*c.CorePairsIfRemoved, "core-pair")
	}
	anyway := ""
	switch {
	case already >= len(c.Removable):
		anyway = " As many could be removed today."
	case already > 0:
		anyway = fmt.Sprintf(" Today, %d could.", already)
	}
	c.note("Going by requests, %s could then be removed%s.%s", workers, saving, anyway)
}

func (c *Change) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (r Room) String() string {
	return fmt.Sprintf("%.1f CPUs and %.1f GiB", float64(r.MilliCPU)/1000, float64(r.MemoryBytes)/(1<<30))
}

func (r Room) compare(other Room) int {
	return cmp.Or(cmp.Compare(r.MemoryBytes, other.MemoryBytes), cmp.Compare(r.MilliCPU, other.MilliCPU))
}

func isWorker(n *corev1.Node) bool { return roleOf(n) == Worker }

// movable returns the pods that would need another node if theirs went.
func movable(s *cluster.Snapshot, node string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.PodsOn(node)), func(pod *corev1.Pod) bool {
		return cluster.IsDaemon(pod) || cluster.IsStatic(pod) || cluster.Terminating(pod)
	})
}

func requested(s *cluster.Snapshot, node string) Room {
	var r Room
	for _, pod := range movable(s, node) {
		requests := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
		r.MilliCPU += requests.Cpu().MilliValue()
		r.MemoryBytes += requests.Memory().Value()
	}
	return r
}
