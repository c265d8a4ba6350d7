package simulated

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A simulated operator edits the workload from the dump, so that its containers and their requests stay realistic. It
// creates a minimal workload only if the dump has none.

// ensure creates or updates an object. If the object exists, ensure reads it into o, calls change and patches it.
// Otherwise it calls change and creates o, and its namespace if that is missing.
func (e *env) ensure(ctx context.Context, o client.Object, change func()) error {
	// Get overwrites all of o, so no field of the minimal object ends up in an existing one.
	err := e.Get(ctx, client.ObjectKeyFromObject(o), o)
	if err == nil {
		return e.edit(ctx, o, change)
	}
	if !apierrors.IsNotFound(err) {
		return err
	}
	if o.GetNamespace() != "" {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: o.GetNamespace(), Annotations: map[string]string{projectSelectorAnnotation: ""},
		}}
		if err := e.ensure(ctx, namespace, func() {}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	change()
	return e.Create(ctx, o)
}

// A placement is the part of a pod spec that operators let users set. A nil field is unset.
type placement struct {
	selector    map[string]string
	tolerations []corev1.Toleration
}

var (
	linuxSelector    = map[string]string{corev1.LabelOSStable: "linux"}
	masterToleration = corev1.Toleration{Key: masterRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
)

func linuxWithRole(role string) map[string]string {
	return map[string]string{corev1.LabelOSStable: "linux", role: ""}
}

// defaultPlacementKeys are the keys that appear in the default selectors and tolerations of any release.
var defaultPlacementKeys = []string{corev1.LabelOSStable, "beta.kubernetes.io/os", masterRole, workerRole, testTaint}

// place sets the node selector and the tolerations of spec to the user's value, or to the default if the user set none.
// The user's value is never merged with the default. Defaults differ a little between releases, so if the workload from
// the dump uses only defaultPlacementKeys, its placement is kept as the default.
func (e *env) place(workload client.Object, spec *corev1.PodSpec, user, defaults placement) {
	if workload.GetUID() != "" {
		custom := func(key string) bool { return !slices.Contains(defaultPlacementKeys, key) }
		if user.selector == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(spec.NodeSelector)), custom) {
			defaults.selector = spec.NodeSelector
		}
		if user.tolerations == nil && !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return custom(t.Key) }) {
			defaults.tolerations = spec.Tolerations
		}
	}
	defaults = e.rememberDefaults(workload, defaults)
	if user.selector == nil {
		user.selector = defaults.selector
	}
	if user.tolerations == nil {
		user.tolerations = defaults.tolerations
	}
	spec.NodeSelector = maps.Clone(user.selector)
	spec.Tolerations = slices.Clone(user.tolerations)
}

// rememberDefaults stores the default placement of a workload on the first call, and returns the stored one on every call.
func (e *env) rememberDefaults(workload client.Object, defaults placement) placement {
	stored, _ := e.defaultPlacements.LoadOrStore(client.ObjectKeyFromObject(workload), defaults)
	return stored.(placement)
}

func objectMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func selectorFor(labels map[string]string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: maps.Clone(labels)}
}

func podTemplate(container string, labels map[string]string, cpu, memory string) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(labels)},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: container, Image: "none",
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
			}},
		}}},
	}
}

func onePerNode(pods *metav1.LabelSelector, namespaces ...string) *corev1.PodAntiAffinity {
	return &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
		{LabelSelector: pods, Namespaces: namespaces, TopologyKey: corev1.LabelHostname},
	}}
}

func preferSeparateNodes(pods *metav1.LabelSelector, namespaces ...string) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 100, PodAffinityTerm: onePerNode(pods, namespaces...).RequiredDuringSchedulingIgnoredDuringExecution[0]},
		},
	}}
}

func rollingUpdate(maxSurge, maxUnavailable string) appsv1.DeploymentStrategy {
	return appsv1.DeploymentStrategy{
		Type: appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{
			MaxSurge: new(intstr.Parse(maxSurge)), MaxUnavailable: new(intstr.Parse(maxUnavailable)),
		},
	}
}

func rolledOut(d *appsv1.Deployment) bool {
	want := *d.Spec.Replicas
	return d.Status.ObservedGeneration >= d.Generation &&
		d.Status.Replicas == want && d.Status.UpdatedReplicas == want && d.Status.AvailableReplicas == want
}

// ensureDisruptionBudget creates or updates the PodDisruptionBudget that has the workload's name.
func (e *env) ensureDisruptionBudget(ctx context.Context, workload client.Object, spec policyv1.PodDisruptionBudgetSpec) error {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: objectMeta(workload.GetNamespace(), workload.GetName())}
	return e.ensure(ctx, budget, func() { budget.Spec = spec })
}
