package health

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// IsOnDownNode reports whether a pod is on a node that is not Ready. The pod's status may then be out of date, because the
// kubelet may no longer report it.
func IsOnDownNode(s *cluster.Snapshot, pod *corev1.Pod) bool {
	return IsDown(s.Node(pod.Spec.NodeName))
}

// IsServing reports whether a pod is Ready, is not terminating, and is on a node that is not down.
func IsServing(s *cluster.Snapshot, pod *corev1.Pod) bool {
	return cluster.PodReady(pod) && !cluster.Terminating(pod) && !IsOnDownNode(s, pod)
}

// IsStuckTerminating reports whether a pod's deletion waits for a node that is down. If the node's Ready condition is False
// and not Unknown, its kubelet is still running and may stop the pod, so the pod is stuck only after its grace period.
func IsStuckTerminating(s *cluster.Snapshot, pod *corev1.Pod) bool {
	if !cluster.Terminating(pod) || !IsOnDownNode(s, pod) {
		return false
	}
	ready := cluster.NodeCondition(s.Node(pod.Spec.NodeName), corev1.NodeReady)
	inGracePeriod := isRecent(s, *pod.DeletionTimestamp, 0) // The deletionTimestamp is the end of the grace period.
	return ready.Status == corev1.ConditionUnknown || !inGracePeriod
}

// UnreplacedPods returns the pods of a workload that are on down nodes, and that its controller does not replace yet. A
// Deployment replaces a pod once it is terminating, but a StatefulSet only once it is gone.
func UnreplacedPods(s *cluster.Snapshot, workload cluster.Ref) []*corev1.Pod {
	return lists.Filter(s.PodsOf(workload), func(pod *corev1.Pod) bool {
		return IsOnDownNode(s, pod) && (workload.Kind == cluster.StatefulSets.Kind || !cluster.Terminating(pod))
	})
}

// IsRecovering reports whether a workload has too few serving pods, and the missing ones can be expected to start by themselves.
func IsRecovering(s *cluster.Snapshot, w cluster.Workload) bool {
	serving := lists.Count(s.PodsOf(w.Ref()), func(pod *corev1.Pod) bool { return IsServing(s, pod) })
	// No controller replaces a pod that is running on a healthy node but is not Ready.
	broken := lists.Count(cluster.ActivePods(s, w.Ref()), func(pod *corev1.Pod) bool {
		return s.Node(pod.Spec.NodeName) != nil && !IsOnDownNode(s, pod) && pod.Status.Phase == corev1.PodRunning &&
			!cluster.PodReady(pod) && !isStarting(s, pod)
	})
	return w.Ref().Kind != cluster.CronJobs.Kind && serving+broken+len(UnreplacedPods(s, w.Ref())) < w.Replicas
}
