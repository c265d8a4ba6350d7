package health

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// MaxJoiningTime is how long after its creation a node that is not Ready counts as starting, and not as broken.
const MaxJoiningTime = 10 * time.Minute

// IsStarting reports whether a new node has registered, but cannot run pods yet.
func IsStarting(s *cluster.Snapshot, n *corev1.Node) bool {
	ready := cluster.NodeCondition(n, corev1.NodeReady)
	if ready == nil {
		return true
	}
	// A node whose kubelet has stopped reporting, or whose Ready condition changed long after its creation, is not new.
	if ready.Status == corev1.ConditionUnknown || ready.LastTransitionTime.Sub(n.CreationTimestamp.Time) > MaxJoiningTime {
		return false
	}
	isStartupTaint := func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/")
	}
	// Until its CSI driver has started, a node lacks the topology labels that volumes select it by.
	isStartingDriver := func(pod *corev1.Pod) bool {
		return pod.Namespace == "openshift-cluster-csi-drivers" && cluster.IsDaemon(pod) && pod.Status.Phase == corev1.PodPending &&
			pod.CreationTimestamp.Sub(n.CreationTimestamp.Time) < MaxJoiningTime
	}
	return ready.Status == corev1.ConditionFalse || slices.ContainsFunc(n.Spec.Taints, isStartupTaint) ||
		slices.ContainsFunc(s.PodsOn(n.Name), isStartingDriver)
}
