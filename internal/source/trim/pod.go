package trim

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// slim drops what a Shape cannot, because it depends on values. Pods are nearly all of a large Snapshot's memory.
func slim(p *corev1.Pod) {
	ready := cluster.PodReady(p)
	p.Status.Conditions = keep(p.Status.Conditions, func(c corev1.PodCondition) bool {
		// The time of Initialized tells a pod that is starting from one that was Ready before.
		return c.Type == corev1.PodReady || c.Status != corev1.ConditionTrue || c.Type == corev1.PodInitialized && !ready
	})
	troubled := func(c corev1.ContainerStatus) bool { return !c.Ready || c.State.Waiting != nil }
	p.Status.ContainerStatuses = keep(p.Status.ContainerStatuses, troubled)
	p.Status.InitContainerStatuses = keep(p.Status.InitContainerStatuses, troubled)
	for _, containers := range [][]corev1.Container{p.Spec.Containers, p.Spec.InitContainers} {
		for i := range containers {
			// A limit matters to scheduling only in place of a missing request.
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

// keep returns a new slice, so that the old one can be freed.
func keep[T any](items []T, wanted func(T) bool) []T {
	if items = slices.DeleteFunc(items, func(item T) bool { return !wanted(item) }); len(items) == 0 {
		return nil
	}
	return slices.Clone(items)
}

// Append adds a trimmed object to a list. A pod takes over the parts that it has in common with the one before it, which
// is a replica of it more often than not, as lists are sorted by name.
func Append(objects []cluster.Object, o cluster.Object) []cluster.Object {
	if p, ok := o.(*corev1.Pod); ok && len(objects) > 0 {
		if last, ok := objects[len(objects)-1].(*corev1.Pod); ok {
			share(&p.Labels, last.Labels)
			share(&p.Annotations, last.Annotations)
			share(&p.OwnerReferences, last.OwnerReferences)
			share(&p.Spec.Containers, last.Spec.Containers)
			share(&p.Spec.InitContainers, last.Spec.InitContainers)
			share(&p.Spec.Volumes, last.Spec.Volumes)
			share(&p.Spec.NodeSelector, last.Spec.NodeSelector)
			share(&p.Spec.Affinity, last.Spec.Affinity)
			share(&p.Spec.Tolerations, last.Spec.Tolerations)
			share(&p.Spec.TopologySpreadConstraints, last.Spec.TopologySpreadConstraints)
		}
	}
	return append(objects, o)
}

func share[T any](part *T, other T) {
	if reflect.DeepEqual(*part, other) {
		*part = other
	}
}
