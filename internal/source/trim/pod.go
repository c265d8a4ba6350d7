package trim

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// trimPodByValue drops the conditions, container statuses and limits of a pod that no decision needs. A Shape cannot do
// this, because it selects by key and not by value. Pods take nearly all of a large Snapshot's memory, so the lists are
// copied to let the longer originals be freed.
func trimPodByValue(pod *corev1.Pod) {
	ready := cluster.PodReady(pod)
	pod.Status.Conditions = lists.Filter(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		// If the pod is not Ready, the time of its Initialized condition shows whether it is still starting or was Ready
		// before.
		return c.Type == corev1.PodReady || c.Status != corev1.ConditionTrue || c.Type == corev1.PodInitialized && !ready
	})
	unhealthy := func(c corev1.ContainerStatus) bool { return !c.Ready || c.State.Waiting != nil }
	pod.Status.ContainerStatuses = lists.Filter(pod.Status.ContainerStatuses, unhealthy)
	pod.Status.InitContainerStatuses = lists.Filter(pod.Status.InitContainerStatuses, unhealthy)
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			dropLimitsWithRequests(&containers[i].Resources)
		}
	}
}

// dropLimitsWithRequests removes the limit of each resource that also has a request. A limit affects scheduling only if the
// request is missing.
func dropLimitsWithRequests(resources *corev1.ResourceRequirements) {
	maps.DeleteFunc(resources.Limits, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, requested := resources.Requests[name]
		return requested
	})
	if len(resources.Limits) == 0 {
		resources.Limits = nil
	}
}

// Append adds a trimmed object to a list. To save memory, a pod reuses the maps and slices of the previous pod where they
// are equal. Lists are sorted by name, so the previous pod is usually a replica of the same workload.
func Append(objects []cluster.Object, o cluster.Object) []cluster.Object {
	if pod, ok := o.(*corev1.Pod); ok && len(objects) > 0 {
		if previous, ok := objects[len(objects)-1].(*corev1.Pod); ok {
			reuseIfEqual(&pod.Labels, previous.Labels)
			reuseIfEqual(&pod.Annotations, previous.Annotations)
			reuseIfEqual(&pod.OwnerReferences, previous.OwnerReferences)
			reuseIfEqual(&pod.Spec.Containers, previous.Spec.Containers)
			reuseIfEqual(&pod.Spec.InitContainers, previous.Spec.InitContainers)
			reuseIfEqual(&pod.Spec.Volumes, previous.Spec.Volumes)
			reuseIfEqual(&pod.Spec.NodeSelector, previous.Spec.NodeSelector)
			reuseIfEqual(&pod.Spec.Affinity, previous.Spec.Affinity)
			reuseIfEqual(&pod.Spec.Tolerations, previous.Spec.Tolerations)
			reuseIfEqual(&pod.Spec.TopologySpreadConstraints, previous.Spec.TopologySpreadConstraints)
		}
	}
	return append(objects, o)
}

func reuseIfEqual[T any](field *T, previous T) {
	if reflect.DeepEqual(*field, previous) {
		*field = previous
	}
}
