package simulated

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LifecycleManager simulates OLM. It applies a Subscription's placement to the operator's own Deployments, but not to
// the workloads that the operator manages.
const LifecycleManager Name = "lifecycle-manager"

type subscriptionSpec struct {
	Config placementSpec `json:"config"`
}

func newLifecycleManager(e *env) *operator {
	return newAddOn(e, LifecycleManager, (*addOn).syncSubscriptions, &appsv1.Deployment{})
}

func (a *addOn) syncSubscriptions(ctx context.Context) error {
	kind := schema.GroupKind{Group: "operators.coreos.com", Kind: "Subscription"}
	return eachCustom(ctx, a, kind, func(ctx context.Context, r customResource[subscriptionSpec]) error {
		installed, _, _ := unstructured.NestedString(r.Object, "status", "installedCSV")
		return a.editWorkloads(ctx, r.GetNamespace(), func(workload client.Object, template *corev1.PodTemplateSpec) {
			if ownedBy(workload, "ClusterServiceVersion", installed) {
				a.placeOperator(workload, &template.Spec, r.spec.Config)
			}
		})
	})
}

// placeOperator replaces the node selector and appends the tolerations. The lab has no ClusterServiceVersion to read the
// operator's default placement from, so it uses what the Deployment first had, minus what the Subscription sets.
func (a *addOn) placeOperator(workload client.Object, pod *corev1.PodSpec, user placementSpec) {
	current := placement{tolerations: without(pod.Tolerations, user.Tolerations)}
	if user.NodeSelector == nil {
		current.selector = maps.Clone(pod.NodeSelector)
	}
	defaults := a.rememberDefaults(workload, current)
	pod.NodeSelector = user.NodeSelector
	if user.NodeSelector == nil {
		pod.NodeSelector = maps.Clone(defaults.selector)
	}
	pod.Tolerations = slices.Concat(defaults.tolerations, without(user.Tolerations, defaults.tolerations))
}

// without returns a copy of tolerations that has none of the excluded ones.
func without(tolerations, excluded []corev1.Toleration) []corev1.Toleration {
	return slices.DeleteFunc(slices.Clone(tolerations), func(t corev1.Toleration) bool {
		return slices.ContainsFunc(excluded, func(other corev1.Toleration) bool { return t.MatchToleration(&other) })
	})
}
