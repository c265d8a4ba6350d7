package cluster

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// Requests returns the resource lists whose sum the scheduler reserves for a pod.
func Requests(spec *corev1.PodSpec) iter.Seq[corev1.ResourceList] {
	return func(yield func(corev1.ResourceList) bool) {
		if len(spec.InitContainers) > 0 || spec.Resources != nil {
			yield(resourcehelpers.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelpers.PodResourcesOptions{}))
			return
		}
		// For other pods the result is a plain sum, which is several times faster. Callers may add up every pod of the cluster.
		for i := range spec.Containers {
			if !yield(spec.Containers[i].Resources.Requests) {
				return
			}
		}
		yield(spec.Overhead)
	}
}
