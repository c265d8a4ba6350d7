package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// ComponentUnavailable finds the components that are short of Ready pods.
var ComponentUnavailable = finding.Rule{
	Name: "component-unavailable", Severity: finding.Warning,
	Summary: "A component has fewer Ready pods than it wants.",
	Explanation: "The finding gives the cause for each pod: its node is not Ready, it cannot be scheduled, a container keeps " +
		"failing, it is not Ready, or it was never created. A pod has ten minutes to start, unless it shows one of the first " +
		"three causes sooner.\n\n" +
		"The rule covers the components that the layout manages or that are pinned to infra nodes. Of an agent, such as DNS, " +
		"it covers the pods on infra and storage nodes. It never blocks a plan, because the plan may be the cure.",
}

func componentUnavailable(c *check) {
	for _, w := range c.watchedWorkloads() {
		a := health.AvailabilityOf(c.Snapshot, w)
		if len(a.Causes) == 0 {
			continue
		}
		var causes []string
		for _, cause := range a.Causes {
			causes = append(causes, cause.Message)
		}
		state := fmt.Sprintf("It has %d of %s Ready", a.Ready, phrase.Count(a.Wanted, "pod"))
		if w.Ref().Kind == cluster.DaemonSets.Kind {
			state = "It does not work on some infra or storage nodes"
		} else if a.Ready == 0 {
			state = "It is down, with 0 of " + phrase.Count(a.Wanted, "pod") + " Ready"
		}
		c.report(w.Ref(), state+": "+joinSome(causes, "; ")+".", lines("The status and the events say more:", ocOn("describe", a.Causes[0].Object)))
	}
}

// isWatched reports whether an instance is on infra nodes, or should be.
func (in instance) isWatched() bool {
	return in.wish.Manage || slices.ContainsFunc(in.placements, component.Placement.PinnedToInfra)
}

// watchedWorkloads returns the long-running workloads of the watched instances, as they are now.
func (c *check) watchedWorkloads() []cluster.Workload {
	c.sees(cluster.Nodes)
	var all []cluster.Workload
	for _, in := range c.instances {
		if !in.isWatched() || !c.readable(in) {
			continue
		}
		for _, part := range in.PlacementFields {
			c.seesWorkloads(part)
			for _, w := range part.ExistingWorkloads(c.Snapshot) {
				if w.Ref().Kind != cluster.CronJobs.Kind {
					c.seesIn(w.Ref().Namespace, cluster.Pods)
					all = append(all, w)
				}
			}
		}
	}
	return all
}

// ReplicasShareNode finds the replicas that one failure would take together.
var ReplicasShareNode = finding.Rule{
	Name: "replicas-share-node", Severity: finding.Warning,
	Summary: "A component's replicas run on the same node.",
	Explanation: "Replicas that have no required anti-affinity can land on one node, typically while the others are being " +
		"upgraded, and Kubernetes never spreads them again. Losing that node then stops the component.\n\n" +
		"It is an info if only some replicas share a node while another node could take one. A cluster of one node is not checked.",
}

func replicasShareNode(c *check) {
	if c.sees(cluster.Nodes) && len(c.nodes) < 2 {
		return
	}
	for _, w := range c.watchedWorkloads() {
		pods := c.settled(w.Ref())
		// With more or fewer pods than replicas, a rollout has yet to decide where they end up.
		if w.Ref().Kind == cluster.DaemonSets.Kind || len(pods) != w.Replicas {
			continue
		}
		byNode := map[string][]*corev1.Pod{}
		var most []*corev1.Pod
		for _, pod := range pods {
			if byNode[pod.Spec.NodeName] = append(byNode[pod.Spec.NodeName], pod); len(byNode[pod.Spec.NodeName]) > len(most) {
				most = byNode[pod.Spec.NodeName]
			}
		}
		if len(most) < 2 {
			continue
		}
		reach, last := c.reachOf(w), most[len(most)-1]
		free := filter.Where(c.nodes, func(n *corev1.Node) bool { return byNode[n.Name] == nil && reach.Allows(n) && c.inService(n) })
		if len(most) == len(pods) {
			c.report(w.Ref(), fmt.Sprintf("Its %d replicas share the node %s, so losing that node stops it.", len(pods), last.Spec.NodeName), c.spreadFix(last, free))
		} else if len(free) > 0 {
			c.reportAs(finding.Info, w.Ref(), fmt.Sprintf("%d of its %d replicas share the node %s, while it has none on %s.",
				len(most), len(pods), last.Spec.NodeName, nodeNames(free)), c.spreadFix(last, free))
		}
	}
}

func (s *subject) spreadFix(pod *corev1.Pod, free []*corev1.Node) string {
	if len(free) == 0 {
		return "Give it a second node that is in service, and then delete one of its pods."
	}
	if claim := s.tyingClaim(pod, free); claim != nil {
		return s.claimFix(pod, claim)
	}
	return lines("Have one replica start elsewhere. It loses what it keeps in an emptyDir or a hostPath:",
		oc("adm", "cordon", pod.Spec.NodeName), replacePod(pod))
}
