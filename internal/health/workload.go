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

// Availability compares a workload's Ready pods with those that it wants.
type Availability struct {
	Wanted, Ready int
	// Causes say why pods are not Ready. There are none if enough are, or if the rest are only starting.
	Causes []Cause
}

// Cause is why one or more pods are not Ready.
type Cause struct {
	// Object is the pod, node or workload to look at.
	Object cluster.Ref
	// Message is a clause that names its subject.
	Message string
}

// AvailabilityOf judges a workload by its pods or, if those were not seen, by its status. A CronJob wants no pods. A
// DaemonSet has causes only on the watched nodes that are up: its pod on a dead node is that node's problem.
func AvailabilityOf(s *cluster.Snapshot, w cluster.Workload) Availability {
	ref := w.Ref()
	if ref.Kind == cluster.CronJobs.Kind {
		return Availability{}
	}
	a := Availability{Wanted: w.Replicas}
	isDaemonSet := ref.Kind == cluster.DaemonSets.Kind
	reported, observed := w.ReadyReplicas()
	if why := s.Unseen(cluster.Pods, ref.Namespace); why != "" {
		if a.Ready = reported; observed && reported < a.Wanted && !isDaemonSet {
			a.Causes = []Cause{{ref, "its status says so, and its pods were not seen"}}
		}
		return a
	}

	starting := 0
	for _, pod := range s.PodsOf(ref) {
		n := s.Node(pod.Spec.NodeName)
		switch down := n != nil && IsDown(n); {
		case IsServing(s, pod):
			a.Ready++
		case isDaemonSet && (n == nil || down || !IsWatched(n)):
		case down:
			a.Causes = append(a.Causes, Cause{cluster.RefOf(n), fmt.Sprintf("pod %s is on node %s, which is not Ready", pod.Name, n.Name)})
		case isStarting(s, pod), reported >= a.Wanted && pod.Spec.NodeName == "" && len(pod.Status.Conditions) == 0:
			// The second kind is a pod that neither the scheduler nor its controller's status has caught up with.
			starting++
		default:
			a.Causes = append(a.Causes, Cause{cluster.RefOf(pod), "pod " + pod.Name + " " + podProblem(pod)})
		}
	}
	if a.Ready >= a.Wanted && !isDaemonSet {
		return Availability{Wanted: a.Wanted, Ready: a.Ready}
	}
	if missing := a.Wanted - a.Ready - starting - len(a.Causes); missing > 0 && reported < a.Wanted && !isDaemonSet {
		if refusal := creationFailure(w); refusal != "" {
			a.Causes = append(a.Causes, Cause{ref, "it cannot create pods" + Quote(refusal)})
		} else if starting == 0 { // An ordered StatefulSet creates its next pod only once the last is Ready.
			a.Causes = append(a.Causes, Cause{ref, "its controller has yet to create " + phrase.Count(missing, "pod")})
		}
	}
	return a
}

// IsServing reports whether a pod is Ready, is not stopping, and is not on a node that is down.
func IsServing(s *cluster.Snapshot, pod *corev1.Pod) bool {
	n := s.Node(pod.Spec.NodeName)
	return cluster.PodReady(pod) && !cluster.Terminating(pod) && (n == nil || !IsDown(n))
}

// isStarting reports whether a pod is new, or is making way for a new one, and nothing has gone wrong so far.
func isStarting(s *cluster.Snapshot, pod *corev1.Pod) bool {
	if cluster.Terminating(pod) {
		return within(s, *pod.DeletionTimestamp, startTime)
	}
	return within(s, pod.CreationTimestamp, startTime) && cluster.Unschedulable(pod) == "" && failingContainer(pod) == nil && !wasReady(pod)
}

// wasReady goes by the order of two conditions: a pod that never was Ready has not been so since before it was initialized.
func wasReady(pod *corev1.Pod) bool {
	ready, initialized := cluster.PodCondition(pod, corev1.PodReady), cluster.PodCondition(pod, corev1.PodInitialized)
	return ready != nil && initialized != nil && initialized.Status == corev1.ConditionTrue &&
		ready.LastTransitionTime.After(initialized.LastTransitionTime.Time)
}

// failingContainer returns a container that waits for any reason but its turn to start, or nil.
func failingContainer(pod *corev1.Pod) *corev1.ContainerStatus {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"}, w.Reason) {
			return &c
		}
	}
	return nil
}

// podProblem follows the pod's name. It leaves out a container's message, which may quote the container's settings.
func podProblem(pod *corev1.Pod) string {
	scheduled, failing := cluster.PodCondition(pod, corev1.PodScheduled), failingContainer(pod)
	switch {
	case cluster.Terminating(pod):
		return "has not finished stopping"
	case pod.Spec.NodeName == "" && scheduled != nil:
		return "cannot be scheduled" + Quote(cmp.Or(scheduled.Message, scheduled.Reason))
	case pod.Spec.NodeName == "":
		return "has not been scheduled"
	case failing != nil:
		return fmt.Sprintf("has its container %s in %s", failing.Name, failing.State.Waiting.Reason)
	case pod.Status.Phase == corev1.PodPending:
		return "has not started on node " + pod.Spec.NodeName
	}
	return "runs on node " + pod.Spec.NodeName + " but is not Ready"
}

func creationFailure(w cluster.Workload) string {
	if d, ok := w.Object.(*appsv1.Deployment); ok {
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return cmp.Or(c.Message, c.Reason)
			}
		}
	}
	return ""
}
