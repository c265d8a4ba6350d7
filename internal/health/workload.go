package health

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Availability compares the number of a workload's Ready pods with its desired replicas.
type Availability struct {
	Desired, Ready int
	// Causes say why pods are not Ready. The list is empty if enough pods are Ready, or if the others are only starting.
	Causes []Cause
}

// Cause says why one or more pods are not Ready.
type Cause struct {
	// Object is the pod, node or workload to inspect.
	Object cluster.Ref
	// Message is a clause, such as "pod web-0 has not been scheduled".
	Message string
}

// AvailabilityOf checks a workload's pods or, if they were not read, the workload's status. A CronJob has no desired pods.
// For a DaemonSet, only pods on Ready infra and storage nodes give causes. A node that is down is reported by NodeProblems.
func AvailabilityOf(s *cluster.Snapshot, w cluster.Workload) Availability {
	ref := w.Ref()
	if ref.Kind == cluster.CronJobs.Kind {
		return Availability{}
	}
	a := Availability{Desired: w.Replicas}
	isDaemonSet := ref.Kind == cluster.DaemonSets.Kind
	readyInStatus, hasStatus := w.ReadyReplicas()
	if s.WhyIncomplete(cluster.Pods, ref.Namespace) != "" {
		if a.Ready = readyInStatus; hasStatus && a.Ready < a.Desired && !isDaemonSet {
			a.Causes = []Cause{{ref, "this count comes from its status, because its pods were not read"}}
		}
		return a
	}

	starting := 0
	for _, pod := range s.PodsOf(ref) {
		// Neither the scheduler nor the workload's status has caught up with such a pod yet.
		justCreated := readyInStatus >= a.Desired && pod.Spec.NodeName == "" && len(pod.Status.Conditions) == 0
		switch n := s.Node(pod.Spec.NodeName); {
		case cluster.PodReady(pod) && !cluster.Terminating(pod) && !IsDown(n):
			a.Ready++
		case isDaemonSet && (n == nil || IsDown(n) || !IsInfraOrStorage(n)):
		case IsDown(n):
			a.Causes = append(a.Causes, Cause{cluster.RefOf(n), fmt.Sprintf("pod %s is on node %s, which is not Ready", pod.Name, n.Name)})
		case justCreated || isStarting(s, pod):
			starting++
		default:
			a.Causes = append(a.Causes, Cause{cluster.RefOf(pod), "pod " + pod.Name + " " + podProblem(pod)})
		}
	}
	if a.Ready >= a.Desired && !isDaemonSet {
		return Availability{Desired: a.Desired, Ready: a.Ready}
	}
	if missing := a.Desired - a.Ready - starting - len(a.Causes); missing > 0 && readyInStatus < a.Desired && !isDaemonSet {
		if failure := CreationFailure(w); failure != "" {
			a.Causes = append(a.Causes, Cause{ref, "it cannot create pods" + Detail(failure)})
		} else if starting == 0 { // An ordered StatefulSet creates its next pod only when the previous pod is Ready.
			a.Causes = append(a.Causes, Cause{ref, "its controller has not created " + phrase.Count(missing, "pod") + " yet"})
		}
	}
	return a
}

// isStarting reports whether a pod is new, or is terminating so that it can be replaced, and nothing has gone wrong so far.
func isStarting(s *cluster.Snapshot, pod *corev1.Pod) bool {
	if cluster.Terminating(pod) {
		return isRecent(s, *pod.DeletionTimestamp, startupTimeout)
	}
	return isRecent(s, pod.CreationTimestamp, startupTimeout) &&
		cluster.UnschedulableMessage(pod) == "" && FailingContainer(pod) == nil && !wasReady(pod)
}

// wasReady reports whether the pod has been Ready before. If it never was, its Ready condition is no newer than its
// Initialized condition.
func wasReady(pod *corev1.Pod) bool {
	ready, initialized := cluster.PodCondition(pod, corev1.PodReady), cluster.PodCondition(pod, corev1.PodInitialized)
	return ready != nil && initialized != nil && initialized.Status == corev1.ConditionTrue &&
		ready.LastTransitionTime.After(initialized.LastTransitionTime.Time)
}

// FailingContainer returns a container that is waiting for a reason other than a normal start, or nil.
func FailingContainer(pod *corev1.Pod) *corev1.ContainerStatus {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, w.Reason) {
			return &c
		}
	}
	return nil
}

// podProblem returns the rest of a clause that starts with the pod's name. It leaves out a container's message, because
// that may quote the container's settings.
func podProblem(pod *corev1.Pod) string {
	switch scheduled, failing := cluster.PodCondition(pod, corev1.PodScheduled), FailingContainer(pod); {
	case cluster.Terminating(pod):
		return "is still terminating"
	case pod.Spec.NodeName == "" && scheduled != nil:
		return "cannot be scheduled" + Detail(cmp.Or(scheduled.Message, scheduled.Reason))
	case pod.Spec.NodeName == "":
		return "has not been scheduled"
	case failing != nil:
		return fmt.Sprintf("has its container %s in %s", failing.Name, failing.State.Waiting.Reason)
	case pod.Status.Phase == corev1.PodPending:
		return "has not started on node " + pod.Spec.NodeName
	}
	return "runs on node " + pod.Spec.NodeName + " but is not Ready"
}

// CreationFailure returns the message of a Deployment's ReplicaFailure condition, or "".
func CreationFailure(w cluster.Workload) string {
	if d, ok := w.Object.(*appsv1.Deployment); ok && d.Status.ObservedGeneration >= d.Generation {
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return cmp.Or(c.Message, c.Reason)
			}
		}
	}
	return ""
}
