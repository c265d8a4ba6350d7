package cluster

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type podIndex struct {
	unfinished []*corev1.Pod
	byNode     map[string][]*corev1.Pod
	byOwner    map[ownerKey][]*corev1.Pod
}

// ownerKey has no apiVersion, because an owner reference may use another version than the owner object.
type ownerKey struct{ kind, namespace, name string }

func (s *Snapshot) podIndex() *podIndex {
	s.podsOnce.Do(func() {
		s.pods = podIndex{
			unfinished: slices.DeleteFunc(List[*corev1.Pod](s, Pods), Finished),
			byNode:     map[string][]*corev1.Pod{},
			byOwner:    map[ownerKey][]*corev1.Pod{},
		}
		for _, pod := range s.pods.unfinished {
			owner := s.Owner(pod)
			key := ownerKey{owner.Kind, owner.Namespace, owner.Name}
			s.pods.byOwner[key] = append(s.pods.byOwner[key], pod)
			s.pods.byNode[pod.Spec.NodeName] = append(s.pods.byNode[pod.Spec.NodeName], pod)
		}
	})
	return &s.pods
}

// Pods returns the pods that have not finished, terminating ones included.
func (s *Snapshot) Pods() []*corev1.Pod { return s.podIndex().unfinished }

// PodsOn returns the unfinished pods on a node. For the node "", it returns the pods that are not scheduled.
func (s *Snapshot) PodsOn(node string) []*corev1.Pod { return s.podIndex().byNode[node] }

// PodsOf returns the unfinished pods for which Owner returns this workload.
func (s *Snapshot) PodsOf(owner Ref) []*corev1.Pod {
	return s.podIndex().byOwner[ownerKey{owner.Kind, owner.Namespace, owner.Name}]
}

// Owner returns a pod's top-level workload: its Deployment rather than its ReplicaSet, and its CronJob rather than its Job.
// For a static pod or a pod without a controller, it returns the pod.
func (s *Snapshot) Owner(pod *corev1.Pod) Ref {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || IsStatic(pod) {
		return Pods.Ref(pod.Namespace, pod.Name)
	}
	switch owner.Kind {
	case "ReplicaSet":
		// A Deployment's ReplicaSet is named DEPLOYMENT-HASH, and the pod has the hash as a label, so ReplicaSets need not be read.
		if name, ok := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]); ok {
			return Deployments.Ref(pod.Namespace, name)
		}
	case "ReplicationController":
		if name := pod.Labels["deploymentconfig"]; name != "" {
			return Ref{APIVersion: "apps.openshift.io/v1", Kind: "DeploymentConfig", Namespace: pod.Namespace, Name: name}
		}
	case Jobs.Kind:
		if job := s.Get(Jobs.Ref(pod.Namespace, owner.Name)); job != nil {
			if parent := metav1.GetControllerOfNoCopy(job); parent != nil && parent.Kind == CronJobs.Kind {
				return CronJobs.Ref(pod.Namespace, parent.Name)
			}
		}
	}
	return Ref{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
}

// Finished reports whether the pod has succeeded or failed.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Terminating reports whether the pod is being deleted. A router pod may stay in this state for an hour.
func Terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// ActivePods returns the pods of a workload that are not terminating.
func ActivePods(s *Snapshot, owner Ref) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.PodsOf(owner)), Terminating)
}

// IsStatic reports whether the pod is the mirror pod of a static pod.
func IsStatic(pod *corev1.Pod) bool {
	_, ok := pod.Annotations[corev1.MirrorPodAnnotationKey]
	return ok
}

// IsDaemon reports whether a DaemonSet controls the pod.
func IsDaemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == DaemonSets.Kind
}

// PodCondition returns a condition of the pod, or nil.
func PodCondition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}

// PodReady reports whether the pod is Ready.
func PodReady(pod *corev1.Pod) bool {
	c := PodCondition(pod, corev1.PodReady)
	return c != nil && c.Status == corev1.ConditionTrue
}

// UnschedulableMessage returns the scheduler's message about why it cannot schedule the pod, or "".
func UnschedulableMessage(pod *corev1.Pod) string {
	c := PodCondition(pod, corev1.PodScheduled)
	if c != nil && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
		return c.Message
	}
	return ""
}
