package standin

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

// An operator's stand-in edits the workload that the dump had, so that its containers stay as they were,
// and builds a plain one only where there is none.

// ensure applies change to the stored copy of o, or to o itself, which it then creates.
func (e *env) ensure(ctx context.Context, o client.Object, change func()) error {
	// The cache overwrites all of o, so nothing of the plain object leaks into a stored one.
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
	linux            = map[string]string{corev1.LabelOSStable: "linux"}
	masterToleration = corev1.Toleration{Key: masterRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
)

func linuxAnd(role string) map[string]string {
	return map[string]string{corev1.LabelOSStable: "linux", role: ""}
}

// defaultKeys are all that any release's default selectors and tolerations name.
var defaultKeys = []string{corev1.LabelOSStable, "beta.kubernetes.io/os", masterRole, workerRole, testTaint}

// place sets each field of spec to the user's value, which replaces the default outright, or else to the default.
// Defaults differ a little between releases, so a workload first seen with its release's own keeps those.
func (e *env) place(workload client.Object, spec *corev1.PodSpec, user, defaults placement) {
	if workload.GetUID() != "" {
		custom := func(key string) bool { return !slices.Contains(defaultKeys, key) }
		if user.selector == nil && !slices.ContainsFunc(slices.Collect(maps.Keys(spec.NodeSelector)), custom) {
			defaults.selector = spec.NodeSelector
		}
		if user.tolerations == nil && !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return custom(t.Key) }) {
			defaults.tolerations = spec.Tolerations
		}
	}
	first, _ := e.shipped.LoadOrStore(client.ObjectKeyFromObject(workload), defaults)
	if user.selector == nil {
		user.selector = first.(placement).selector
	}
	if user.tolerations == nil {
		user.tolerations = first.(placement).tolerations
	}
	spec.NodeSelector, spec.Tolerations = maps.Clone(user.selector), slices.Clone(user.tolerations)
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func selecting(labels map[string]string) *metav1.LabelSelector {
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

func preferApart(pods *metav1.LabelSelector, namespaces ...string) *corev1.Affinity {
	return &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 100, PodAffinityTerm: onePerNode(pods, namespaces...).RequiredDuringSchedulingIgnoredDuringExecution[0]},
		},
	}}
}

func rollingUpdate(surge, unavailable string) appsv1.DeploymentStrategy {
	return appsv1.DeploymentStrategy{
		Type:          appsv1.RollingUpdateDeploymentStrategyType,
		RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.Parse(surge)), MaxUnavailable: new(intstr.Parse(unavailable))},
	}
}

func rolledOut(d *appsv1.Deployment) bool {
	want := *d.Spec.Replicas
	return d.Status.ObservedGeneration >= d.Generation &&
		d.Status.Replicas == want && d.Status.UpdatedReplicas == want && d.Status.AvailableReplicas == want
}

// ensureBudget gives a workload the disruption budget of the same name.
func (e *env) ensureBudget(ctx context.Context, workload client.Object, spec policyv1.PodDisruptionBudgetSpec) error {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named(workload.GetNamespace(), workload.GetName())}
	return e.ensure(ctx, budget, func() { budget.Spec = spec })
}
