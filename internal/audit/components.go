package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// ComponentOffInfra finds what takes room on billable nodes and need not.
var ComponentOffInfra = finding.Rule{
	Name: "component-off-infra", Severity: finding.Warning,
	Summary: "A component is not pinned to infra nodes, or is pinned and runs elsewhere.",
	Explanation: "A component that is not pinned takes room on workers, which need subscriptions. Tolerating the infra taint " +
		"is not enough: it needs a selector too. One that is pinned and runs elsewhere has a rollout under way or stuck, or " +
		"an operator that does not act. oc-infra does not place a workload if the installed version lacks the setting or is not " +
		"known, or if another operator owns the object and would reset it. The finding then says which.\n\n" +
		"The rule covers the router, registry, monitoring and logging, and other products once the layout names them. It " +
		"leaves out a component with `manage: false`, a router shard that its owner has pinned to other nodes, and a " +
		"cluster that has only control-plane nodes. On ROSA and OpenShift Dedicated it covers only what Red Hat places.",
}

func componentOffInfra(c *check) {
	if c.controlPlaneOnly() {
		return
	}
	if why := component.NamedUnseen(c.Snapshot, c.Layout.Components); why != "" {
		c.skip(why)
	}
	for _, in := range c.instances {
		if in.Agent || !in.wish.Manage || !c.readable(in) || c.customerOwned(in) || c.leftAlone(in) {
			continue
		}
		var loose []string
		for i, part := range in.PlacementFields {
			if !part.Selector.IsZero() {
				loose = append(loose, c.checkPin(in, part, in.placements[i])...)
			}
		}
		if len(loose) == 0 {
			c.reportUnplaced(in)
			continue
		}
		target, fix := "infra nodes, so the pods can take room on billable workers", c.byTool("", "apply", "--only", in.Name)
		if len(c.home(in)) < len(c.hosts) {
			target = "the pool " + in.wish.Pool + ", as the layout asks"
		}
		if len(c.hosts) == 0 {
			fix = c.byTool("", "plan")
		} else if len(c.infra) == 0 {
			fix = c.pinByHand(in)
		}
		c.report(in.Ref(), fmt.Sprintf("It does not pin %s to %s.", phrase.Some(loose), target), fix)
	}
}

// reportUnplaced names the workloads that no apply will pin, so that they do not pass as pinned.
func (c *check) reportUnplaced(in instance) {
	if u, ok := in.SummarizeSkipped(func(ref cluster.Ref) bool {
		w, _ := c.Workload(ref)
		return w.Replicas > 0 && !c.pinnedToHosts(c.reachOf(w))
	}); ok {
		c.report(in.Ref(), u.Message, u.Fix)
	}
}

// checkPin names what a part leaves unpinned, and reports the workloads that it pins to no effect.
func (c *check) checkPin(in instance, part component.PlacementField, placement component.Placement) (loose []string) {
	home := c.home(in)
	pinned := placement.PinnedToInfra() && (len(home) == len(c.hosts) || c.confined(placement, home))
	if len(part.Workloads) == 0 && !pinned {
		c.sees(cluster.Deployments) // The catalog finds an add-on's workloads among those that were seen.
	}
	if !c.seesWorkloads(part) && !pinned && len(part.ExistingWorkloads(c.Snapshot)) == 0 {
		return []string{part.Workloads[0].Name}
	}
	for _, w := range part.ExistingWorkloads(c.Snapshot) {
		reach := c.reachOf(w)
		// Affinity, a namespace's selector or a label of the owner's own may pin it just as well.
		if !pinned && (!c.pinnedToHosts(reach) || len(filter.Where(c.hosts, reach.Selects)) > len(filter.Where(home, reach.Selects))) {
			if w.Replicas > 0 {
				loose = append(loose, w.Ref().Name)
			}
		} else if w.Ref().Kind != cluster.CronJobs.Kind && c.sees(cluster.Nodes) && c.seesIn(w.Ref().Namespace, cluster.Pods) {
			c.reportStrays(in, w, home)
		}
	}
	return loose
}

func (c *check) reportStrays(in instance, w cluster.Workload, home []*corev1.Node) {
	var elsewhere []string
	strays := filter.Where(c.settled(w.Ref()), func(pod *corev1.Pod) bool { return !slices.Contains(home, c.Node(pod.Spec.NodeName)) })
	for _, pod := range strays {
		elsewhere = filter.AppendNew(elsewhere, pod.Spec.NodeName)
	}
	// Where its pods have no place to go, that is the problem, and placement-unschedulable gives the cause.
	if len(strays) == 0 || c.unplaceable(w.Ref()) {
		return
	}
	cause, fix := "Its rollout is under way or stuck.", ocOn("rollout status", w.Ref())
	switch reach := c.reachOf(w); {
	case in.Unmanaged:
		cause, fix = "Its operator has been told to ignore the configuration.", lines("Set managementState to Managed:", ocOn("edit", in.Ref()))
	case reach.Selects(c.nodeOf(strays[0])) && cluster.HasInfraLabel(c.nodeOf(strays[0])):
		cause, fix = "Its selector also matches nodes that have the infra label and another purpose.", c.byTool("", "apply", "--only", in.Name)
	}
	c.report(w.Ref(), fmt.Sprintf("It is pinned to infra nodes, but has %s on %s. %s", phrase.Count(len(strays), "pod"), phrase.Some(elsewhere), cause), fix)
}

// nodeOf returns an empty node for a pod whose own is gone.
func (s *subject) nodeOf(pod *corev1.Pod) *corev1.Node {
	if n := s.Node(pod.Spec.NodeName); n != nil {
		return n
	}
	return &corev1.Node{}
}

// home returns the nodes of the pool that the layout gives an instance, or else all infra nodes.
func (s *subject) home(in instance) []*corev1.Node {
	members := filter.Where(s.hosts, func(n *corev1.Node) bool { return in.wish.Pool != "" && n.Labels[v1alpha1.PoolLabel] == in.wish.Pool })
	if len(members) == 0 {
		return s.hosts
	}
	return members
}

// confined reports whether a selector matches no infra node but the given ones.
func (s *subject) confined(p component.Placement, to []*corev1.Node) bool {
	return !slices.ContainsFunc(s.hosts, func(n *corev1.Node) bool { return matches(p.Selector, n) && !slices.Contains(to, n) })
}

// pinByHand is the fix where components run on shared nodes, to which oc infra moves nothing.
func (s *subject) pinByHand(in instance) string {
	prose := "Give it a selector for " + nodeNames(s.shared)
	if taints := lasting(s.shared[0].Spec.Taints); len(taints) > 0 {
		prose += " and a toleration for " + phrase.Taints(taints)
	}
	if in.Absent {
		return fmt.Sprintf("%s, in a new %s.", prose, in.Ref())
	}
	return lines(prose+":", ocOn("edit", in.Ref()))
}

// customerOwned reports whether an instance on a managed service is the customer's to place. The service's infra nodes
// are for the default router, the registry and the platform's monitoring, and a hosted cluster has none.
func (s *subject) customerOwned(in instance) bool {
	return s.managed() && (s.Topology().Shape == cluster.Hosted || !slices.ContainsFunc([]string{"router/default", "registry", "monitoring/platform"}, in.Is))
}

// leftAlone reports whether an instance stays where its owner has pinned it.
func (s *subject) leftAlone(in instance) bool {
	return in.KeepIfPinned && !in.wish.Named && slices.ContainsFunc(in.placements, func(p component.Placement) bool { return p.PinnedElsewhere(s.hosts) })
}
