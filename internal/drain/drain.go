// Package drain defines which pods the drain of a node evicts, and which PodDisruptionBudgets block an eviction.
// It does no I/O.
package drain

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Evicts reports whether the pod has to leave its node when the node is drained. DaemonSet pods and static pods belong
// to their node, so they stay.
func Evicts(pod *corev1.Pod) bool { return !cluster.IsDaemon(pod) && !cluster.IsStatic(pod) }

// Pods returns the pods that a drain of the node would evict now. It leaves out pods that are already terminating.
func Pods(s *cluster.Snapshot, node string) []*corev1.Pod {
	return lists.Filter(s.PodsOn(node), func(pod *corev1.Pod) bool { return Evicts(pod) && !cluster.Terminating(pod) })
}

// ToleratesCordon reports whether the pod's replacement could be scheduled back onto the cordoned node.
func ToleratesCordon(pod *corev1.Pod) bool {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return cluster.Tolerates(pod.Spec.Tolerations, cordon)
}
