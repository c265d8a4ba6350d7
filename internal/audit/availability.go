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

// ComponentUnavailable is never an error, because a plan may be what repairs the component.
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
		a := health.AvailabilityOf(c.Snapshot, w)
		if len(a.Causes) == 0 {
			continue
		}
		state := fmt.Sprintf("has %d of %s Ready", a.Ready, phrase.Count(a.Desired, "pod"))
		if w.Ref().Kind == cluster.DaemonSets.Kind {
			state = "is not working on some infra or storage nodes"
		} else if a.Ready == 0 {
			state = "is down, with 0 of " + phrase.Count(a.Desired, "pod") + " Ready"
		}
		causes := lists.Map(a.Causes, func(cause health.Cause) string { return cause.Message })
		fix := stuckPodFix(c.Snapshot, w.Ref())
		if fix == nil {
			fix = advise("Look for details in the status and the events:", finding.OC("describe", a.Causes[0].Object))
		}
		c.report(w.Ref(), fix, "The %s %s: %s.", w.Ref().Kind, state, strings.Join(firstFew(causes), "; "))
	}
}

// longRunningWorkloads returns the workloads, other than CronJobs, of the components that belong on infra nodes.
func longRunningWorkloads(c *check) []cluster.Workload {
	c.require(cluster.Nodes)
	var workloads []cluster.Workload
	for _, in := range lists.Filter(c.instances, func(in instance) bool { return in.belongsOnInfra() && c.requirePlacement(in) }) {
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
		ref, pods := w.Ref(), scheduledPods(c.Snapshot, w.Ref())
		// If the number of pods differs from the replicas, a rollout is in progress and the final nodes are not known.
		if ref.Kind == cluster.DaemonSets.Kind || len(pods) != w.Replicas {
			continue
		}
		// extra is the last pod on the node that has the most, and most is the number of pods there.
		var extra *corev1.Pod
		most, perNode := 0, map[string]int{}
		for _, pod := range pods {
			if perNode[pod.Spec.NodeName]++; perNode[pod.Spec.NodeName] > most {
				extra, most = pod, perNode[pod.Spec.NodeName]
			}
		}
		if most < 2 {
			continue
		}
		free := lists.Filter(c.NodesWhere(workloadConstraints(c.Snapshot, w).Allows), func(n *corev1.Node) bool {
			return perNode[n.Name] == 0 && health.InService(c.Snapshot, n)
		})
		if fix := spreadFix(c.Snapshot, extra, free); most == len(pods) {
			c.report(ref, fix, "All %d replicas of the %s run on node %s, so losing that node stops it.", most, ref.Kind, extra.Spec.NodeName)
		} else if len(free) > 0 {
			c.reportAs(finding.Info, ref, fix, "%d of the %s's %d replicas run on node %s, while none runs on %s.",
				most, ref.Kind, len(pods), extra.Spec.NodeName, nodeNames(free))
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
		reschedule(pod, nil))
}

// reschedule returns the commands that replace the pod on another node. beforeDelete runs once the pod's node is cordoned.
func reschedule(pod *corev1.Pod, beforeDelete finding.Fix) finding.Fix {
	return advise("", oc("adm", "cordon", pod.Spec.NodeName), beforeDelete, finding.OC("delete", cluster.RefOf(pod)),
		advise("When the new pod is on another node, run:", oc("adm", "uncordon", pod.Spec.NodeName)))
}
