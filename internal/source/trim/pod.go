package trim

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// trimPodByValue drops the parts of a pod that are unneeded because of their values, which a Shape cannot express. Pods
// take nearly all of a large Snapshot's memory, so lists are copied, which lets the old ones be freed.
func trimPodByValue(p *corev1.Pod) {
	ready := cluster.PodReady(p)
	p.Status.Conditions = lists.Filter(p.Status.Conditions, func(c corev1.PodCondition) bool {
		// For an unready pod, the time of Initialized shows whether it is starting or was Ready before.
		return c.Type == corev1.PodReady || c.Status != corev1.ConditionTrue || c.Type == corev1.PodInitialized && !ready
	})
	unhealthy := func(c corev1.ContainerStatus) bool { return !c.Ready || c.State.Waiting != nil }
	p.Status.ContainerStatuses = lists.Filter(p.Status.ContainerStatuses, unhealthy)
	p.Status.InitContainerStatuses = lists.Filter(p.Status.InitContainerStatuses, unhealthy)
	for _, containers := range [][]corev1.Container{p.Spec.Containers, p.Spec.InitContainers} {
		for i := range containers {
			// A limit affects scheduling only if the request is missing.
			r := &containers[i].Resources
			maps.DeleteFunc(r.Limits, func(name corev1.ResourceName, _ resource.Quantity) bool {
				_, requested := r.Requests[name]
				return requested
			})
			if len(r.Limits) == 0 {
				r.Limits = nil
			}
		}
	}
}

// Append adds a trimmed object to a list. To save memory, a pod shares the fields that are equal with the previous pod.
// Lists are sorted by name, so that is usually a replica of the same workload.
func Append(objects []cluster.Object, o cluster.Object) []cluster.Object {
	if p, ok := o.(*corev1.Pod); ok && len(objects) > 0 {
		if last, ok := objects[len(objects)-1].(*corev1.Pod); ok {
			reuseIfEqual(&p.Labels, last.Labels)
			reuseIfEqual(&p.Annotations, last.Annotations)
			reuseIfEqual(&p.OwnerReferences, last.OwnerReferences)
			reuseIfEqual(&p.Spec.Containers, last.Spec.Containers)
			reuseIfEqual(&p.Spec.InitContainers, last.Spec.InitContainers)
			reuseIfEqual(&p.Spec.Volumes, last.Spec.Volumes)
			reuseIfEqual(&p.Spec.NodeSelector, last.Spec.NodeSelector)
			reuseIfEqual(&p.Spec.Affinity, last.Spec.Affinity)
			reuseIfEqual(&p.Spec.Tolerations, last.Spec.Tolerations)
			reuseIfEqual(&p.Spec.TopologySpreadConstraints, last.Spec.TopologySpreadConstraints)
		}
	}
	return append(objects, o)
}

func reuseIfEqual[T any](part *T, other T) {
	if reflect.DeepEqual(*part, other) {
		*part = other
	}
}
