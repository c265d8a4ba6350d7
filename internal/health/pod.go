package health

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// IsOnDownNode reports whether a pod is on a node that is not Ready. Whatever its status says, such a pod does not serve, and
// no kubelet may confirm that it has stopped.
func IsOnDownNode(s *cluster.Snapshot, pod *corev1.Pod) bool {
	return IsDown(s.Node(pod.Spec.NodeName))
}

// IsServing reports whether a pod is Ready, is not terminating, and is on a node that is not down.
func IsServing(s *cluster.Snapshot, pod *corev1.Pod) bool {
	return cluster.PodReady(pod) && !cluster.Terminating(pod) && !IsOnDownNode(s, pod)
}

// IsStuckTerminating reports whether a pod's deletion waits for a node that is down. A kubelet that still reports its node as
// not Ready may yet stop the pod, so it has until the end of the pod's grace period.
func IsStuckTerminating(s *cluster.Snapshot, pod *corev1.Pod) bool {
	if !cluster.Terminating(pod) || !IsOnDownNode(s, pod) {
		return false
	}
	ready := cluster.NodeCondition(s.Node(pod.Spec.NodeName), corev1.NodeReady)
	return ready.Status == corev1.ConditionUnknown || !isRecent(s, *pod.DeletionTimestamp, 0)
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
	broken := lists.Count(cluster.ActivePods(s, w.Ref()), func(pod *corev1.Pod) bool {
		return s.Node(pod.Spec.NodeName) != nil && !IsOnDownNode(s, pod) && pod.Status.Phase == corev1.PodRunning &&
			!cluster.PodReady(pod) && !isStarting(s, pod)
	})
	return w.Ref().Kind != cluster.CronJobs.Kind && serving+broken+len(UnreplacedPods(s, w.Ref())) < w.Replicas
}
