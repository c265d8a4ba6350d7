package disruption

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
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

func checkDowntime(ph *draft.Phase, in component.Instance, w cluster.Workload, cause string) {
	if !in.Disruption.ServesTraffic || !mayBeRunning(ph.Cluster, w) {
		return
	}
	fix := "Add a replica if it can have one, or make the change in a maintenance window."
	if slices.ContainsFunc(Claims(w), func(claim string) bool {
		pvc := cluster.Get[*corev1.PersistentVolumeClaim](ph.Cluster, cluster.PersistentVolumeClaims, w.Object.GetNamespace(), claim)
		return pvc != nil && !slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteMany)
	}) {
		fix = "The claim is not ReadWriteMany, so the workload can have only one replica. Make the change in a maintenance window."
	}
	ph.Report(rule.ComponentDowntime.On(w.Ref(), cause+" The service is down in between.", finding.Advice(fix)))
}
