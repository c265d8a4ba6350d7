package audit

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// ComponentUnavailable finds the components that lack Ready pods. It is never an error, because an error could block the
// plan that repairs the component.
var ComponentUnavailable = finding.Rule{
	Name: "component-unavailable", Severity: finding.Warning,
	Summary: "A component has fewer Ready pods than its desired replicas.",
	Explanation: "The finding gives the cause for each pod: its node is not Ready, it cannot be scheduled, a container keeps failing, " +
		"it is running but not Ready, or it was never created. A new pod has ten minutes to start before it is reported, unless " +
		"it shows one of the first three causes sooner.\n\n" +
		"The rule covers the components that the layout manages or that are pinned to infra nodes. For a node agent, such as DNS, " +
		"it covers only the pods on infra and storage nodes. It never blocks a plan, because the plan may fix the problem.",
}

func checkAvailability(c *check) {
	for _, w := range longRunningWorkloads(c) {
		availability := health.AvailabilityOf(c.Snapshot, w)
		if len(availability.Causes) == 0 {
			continue
		}
		state := fmt.Sprintf("has %d of %s Ready", availability.Ready, phrase.Count(availability.Desired, "pod"))
		if w.Ref().Kind == cluster.DaemonSets.Kind {
			state = "is not working on some infra or storage nodes"
		} else if availability.Ready == 0 {
			state = "is down, with 0 of " + phrase.Count(availability.Desired, "pod") + " Ready"
		}
		causes := lists.Map(availability.Causes, func(cause health.Cause) string { return cause.Message })
		fix := stuckPodFix(c.Snapshot, w.Ref())
		if fix == nil {
			fix = advise("Look for details in the status and the events:", finding.OC("describe", availability.Causes[0].Object))
		}
		c.report(w.Ref(), fix, "The %s %s: %s.", w.Ref().Kind, state, strings.Join(shortenClauses(causes), "; "))
	}
}

// longRunningWorkloads returns the workloads, other than CronJobs, of the components that belong on infra nodes.
func longRunningWorkloads(c *check) []cluster.Workload {
	c.require(cluster.Nodes)
	var workloads []cluster.Workload
	for _, in := range c.instances {
		if !in.belongsOnInfra() || !c.requirePlacement(in) {
			continue
		}
		for _, field := range in.PlacementFields {
			c.requireWorkloads(field)
			for _, w := range lists.Filter(field.ExistingWorkloads(c.Snapshot), not(isCronJob)) {
				c.requireIn(w.Ref().Namespace, cluster.Pods)
				workloads = append(workloads, w)
			}
		}
	}
	return workloads
}

func isCronJob(w cluster.Workload) bool { return w.Ref().Kind == cluster.CronJobs.Kind }

// ReplicasShareNode finds the replicas that the failure of one node would stop together.
var ReplicasShareNode = finding.Rule{
	Name: "replicas-share-node", Severity: finding.Warning,
	Summary: "A component's replicas run on the same node.",
	Explanation: "Replicas without a required pod anti-affinity can be scheduled on one node, typically while the other nodes are " +
		"being upgraded. Kubernetes does not spread them out again afterwards, so losing that node stops the component.\n\n" +
		"The finding is informational if only some of the replicas share a node while another node could run one of them. The " +
		"rule skips a cluster that has only one node.",
}

func checkReplicaSpread(c *check) {
	if c.require(cluster.Nodes) && len(c.nodes.all) < 2 {
		return
	}
	for _, w := range longRunningWorkloads(c) {
		ref := w.Ref()
		pods := scheduledPods(c.Snapshot, ref)
		// If the number of pods differs from the replicas, a rollout is in progress and the final nodes are not known.
		if ref.Kind == cluster.DaemonSets.Kind || len(pods) != w.Replicas {
			continue
		}
		podsPerNode := map[string]int{}
		var podToMove *corev1.Pod // The last pod on the node that has the most pods.
		sharing := 0              // The number of pods on that node.
		for _, pod := range pods {
			podsPerNode[pod.Spec.NodeName]++
			if count := podsPerNode[pod.Spec.NodeName]; count > sharing {
				podToMove = pod
				sharing = count
			}
		}
		if sharing < 2 {
			continue
		}
		eligible := c.NodesWhere(workloadConstraints(c.Snapshot, w).Allows)
		free := lists.Filter(eligible, func(n *corev1.Node) bool { return podsPerNode[n.Name] == 0 && health.InService(c.Snapshot, n) })
		fix := spreadFix(c.Snapshot, podToMove, free)
		if sharing == len(pods) {
			c.report(ref, fix, "All %d replicas of the %s run on node %s, so losing that node stops it.", sharing, ref.Kind, podToMove.Spec.NodeName)
		} else if len(free) > 0 {
			c.reportAs(finding.Info, ref, fix, "%d of the %s's %d replicas run on node %s, while none runs on %s.",
				sharing, ref.Kind, len(pods), podToMove.Spec.NodeName, nodeNames(free))
		}
	}
}

// spreadFix says how to move the pod to one of the free nodes.
func spreadFix(s *cluster.Snapshot, pod *corev1.Pod, free []*corev1.Node) finding.Fix {
	if len(free) == 0 {
		return advise("Provide a second healthy node that the pods can run on, then delete one of the pods.")
	}
	if claim := unreachableClaim(s, pod, free); claim != nil {
		return unreachableClaimFix(s, pod, claim)
	}
	return advise("Restart one replica on another node. The replica loses any data that it keeps in an emptyDir or a hostPath:",
		rescheduleFix(pod, nil))
}

// rescheduleFix returns the commands that replace the pod on another node. beforeDelete, which may be nil, comes after the
// command that cordons the pod's node.
func rescheduleFix(pod *corev1.Pod, beforeDelete finding.Fix) finding.Fix {
	return advise("", oc("adm", "cordon", pod.Spec.NodeName), beforeDelete, finding.OC("delete", cluster.RefOf(pod)),
		advise("When the new pod is on another node, run:", oc("adm", "uncordon", pod.Spec.NodeName)))
}
