package disruption

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
)

// CheckRestart reports the data and the service that are lost when a workload's controller replaces its pods.
func CheckRestart(ph *draft.Phase, in component.Instance, w cluster.Workload) {
	checkComponentData(ph, in, w)
	if d, ok := w.Object.(*appsv1.Deployment); ok && forecast.MayStopAllPods(d, w.Replicas) {
		cause := "The only pod must stop before a replacement starts."
		if w.Replicas != 1 {
			cause = fmt.Sprintf("All %d pods must stop before a replacement starts.", w.Replicas)
		}
		checkDowntime(ph, in, w, cause)
	}
}

// mayBeRunning reports whether a workload may have a pod on a node. If all its pods are Pending, it has nothing to lose.
func mayBeRunning(s *cluster.Snapshot, w cluster.Workload) bool {
	pods := s.PodsOf(w.Ref())
	return w.Replicas > 0 && (len(pods) == 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }))
}

// checkDowntime reports the outage of a router or registry whose pods all stop. cause is a sentence that says why they stop.
func checkDowntime(ph *draft.Phase, in component.Instance, w cluster.Workload, cause string) {
	if !in.Disruption.ServesTraffic || !mayBeRunning(ph.Cluster, w) {
		return
	}
	fix := "Add a replica if it can have one, or make the change in a maintenance window."
	isSingleWriter := func(claim string) bool {
		pvc := cluster.Get[*corev1.PersistentVolumeClaim](ph.Cluster, cluster.PersistentVolumeClaims, w.Object.GetNamespace(), claim)
		return pvc != nil && !slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteMany)
	}
	if slices.ContainsFunc(Claims(w), isSingleWriter) {
		fix = "The claim is not ReadWriteMany, so the workload can have only one replica. Make the change in a maintenance window."
	}
	ph.Report(rule.ComponentDowntime.On(w.Ref(), cause+" The service is down in between.", finding.Advice(fix)))
}

// checkOnlyReplica warns if an eviction stops the only serving pod of a workload that is meant to keep running.
func checkOnlyReplica(ph *draft.Phase, pod *corev1.Pod) {
	s := ph.Cluster
	owner := s.Owner(pod)
	isJobOrBarePod := slices.Contains([]string{cluster.Pods.Kind, cluster.Jobs.Kind, cluster.CronJobs.Kind}, owner.Kind)
	if isJobOrBarePod || desiredReplicas(s, owner) != 1 || !health.IsServing(s, pod) {
		return
	}
	ph.Report(rule.OnlyReplicaEvicted.On(owner,
		fmt.Sprintf("The only pod of %s is evicted from node %s, so the application is down until a new pod is Ready.", owner.Name, pod.Spec.NodeName),
		finding.Advice("Give the application a second replica first, or make the change in a maintenance window.")))
}

// ReportStuckPods warns of each of the pods that belongs to a StatefulSet and is on a node that is down. The StatefulSet cannot
// replace such a pod while the Node exists, so there is no warning if the plan deletes the Node.
func ReportStuckPods(ph *draft.Phase, pods []*corev1.Pod) {
	for _, pod := range pods {
		owner, node := ph.Cluster.Owner(pod), pod.Spec.NodeName
		if owner.Kind != cluster.StatefulSets.Kind || !health.IsOnDownNode(ph.Cluster, pod) || ph.Deleted.Has(cluster.Nodes.Ref("", node)) {
			continue
		}
		ph.Report(rule.PodStuckTerminating.On(owner, fmt.Sprintf("Pod %s is on node %s, which is not Ready, so the StatefulSet "+
			"cannot replace it. oc-infra does not wait for the pod, and does not force it out.", pod.Name, node), audit.ReleasePodsFix(node)))
	}
}
