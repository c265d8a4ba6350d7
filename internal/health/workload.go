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
	// Causes say why pods are not Ready. The list is empty if enough pods are Ready, or if the missing pods are only starting.
	Causes []Cause
}

// Cause says why one or more pods are not Ready.
type Cause struct {
	// Object is the pod, node or workload to inspect.
	Object cluster.Ref
	// Message is a clause, such as "pod web-0 has not been scheduled".
	Message string
}

// AvailabilityOf counts a workload's Ready pods, and says why the other pods are not Ready. If the pods were not read, it
// uses the workload's status. A CronJob has no desired pods.
func AvailabilityOf(s *cluster.Snapshot, w cluster.Workload) Availability {
	ref := w.Ref()
	if ref.Kind == cluster.CronJobs.Kind {
		return Availability{}
	}
	if s.WhyIncomplete(cluster.Pods, ref.Namespace) != "" {
		return availabilityFromStatus(w)
	}
	return availabilityFromPods(s, w)
}

func availabilityFromStatus(w cluster.Workload) Availability {
	ready, hasStatus := w.ReadyReplicas()
	a := Availability{Desired: w.Replicas, Ready: ready}
	// A DaemonSet's status does not say whether the missing pods belong on infra nodes.
	if hasStatus && a.Ready < a.Desired && w.Ref().Kind != cluster.DaemonSets.Kind {
		a.addCause(w.Ref(), "this count comes from its status, because its pods were not read")
	}
	return a
}

func availabilityFromPods(s *cluster.Snapshot, w cluster.Workload) Availability {
	ref := w.Ref()
	a := Availability{Desired: w.Replicas}
	isDaemonSet := ref.Kind == cluster.DaemonSets.Kind
	readyInStatus, _ := w.ReadyReplicas()
	starting := 0
	for _, pod := range s.PodsOf(ref) {
		n := s.Node(pod.Spec.NodeName)
		// A pod can be so new that the scheduler has not seen it, and the workload's status still counts its predecessor.
		justCreated := readyInStatus >= a.Desired && pod.Spec.NodeName == "" && len(pod.Status.Conditions) == 0
		switch {
		case IsServing(s, pod):
			a.Ready++
		case isDaemonSet && (n == nil || IsDown(n) || !IsInfraOrStorage(n)):
			// A DaemonSet matters only on infra and storage nodes, and NodeProblems already reports a node that is down.
		case IsDown(n):
			a.addCause(cluster.RefOf(n), fmt.Sprintf("pod %s is on node %s, which is not Ready", pod.Name, n.Name))
		case justCreated || isStarting(s, pod):
			starting++
		default:
			a.addCause(cluster.RefOf(pod), "pod "+pod.Name+" "+podProblem(pod))
		}
	}
	if isDaemonSet {
		return a
	}
	if a.Ready >= a.Desired {
		a.Causes = nil
		return a
	}
	notCreated := a.Desired - a.Ready - starting - len(a.Causes)
	if notCreated > 0 && readyInStatus < a.Desired {
		if failure := CreationFailure(w); failure != "" {
			a.addCause(ref, "it cannot create pods"+InParentheses(failure))
		} else if starting == 0 { // An ordered StatefulSet creates its next pod only when the previous pod is Ready.
			a.addCause(ref, "its controller has not created "+phrase.Count(notCreated, "pod")+" yet")
		}
	}
	return a
}

func (a *Availability) addCause(object cluster.Ref, message string) {
	a.Causes = append(a.Causes, Cause{Object: object, Message: message})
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
	ready := cluster.PodCondition(pod, corev1.PodReady)
	initialized := cluster.PodCondition(pod, corev1.PodInitialized)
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
	scheduled := cluster.PodCondition(pod, corev1.PodScheduled)
	failing := FailingContainer(pod)
	switch {
	case cluster.Terminating(pod):
		return "is still terminating"
	case pod.Spec.NodeName == "" && scheduled != nil:
		return "cannot be scheduled" + InParentheses(cmp.Or(scheduled.Message, scheduled.Reason))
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
