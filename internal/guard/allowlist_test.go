package guard

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func object[T cluster.Object](kind cluster.Kind, namespace, name string, edit func(T)) cluster.Object {
	o, _ := kind.New().(T)
	o.SetNamespace(namespace)
	o.SetName(name)
	edit(o)
	return o
}

// lab/operator tests the resulting policy against a real API server.
func TestAllowList(t *testing.T) {
	argo := map[string]string{"app.kubernetes.io/part-of": "argocd"}
	tolerant := corev1.PodSpec{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}
	deployment := func(namespace, name string, labels map[string]string, spec corev1.PodSpec) cluster.Object {
		return object(cluster.Deployments, namespace, name, func(d *appsv1.Deployment) { d.Labels, d.Spec.Template.Spec = labels, spec })
	}
	s := cluster.New(cluster.Origin{},
		object(cluster.Namespaces, "", "openshift-ingress", func(*corev1.Namespace) {}),
		object(cluster.Namespaces, "", "openshift-shop", func(*corev1.Namespace) {}),
		object(cluster.Pods, "openshift-etcd", "its-namespace-was-not-seen", func(*corev1.Pod) {}),
		object(cluster.Namespaces, "", "lenient", func(ns *corev1.Namespace) {
			ns.Annotations = map[string]string{cluster.DefaultTolerationsAnnotation: `[{"operator": "Exists"}]`}
		}),
		deployment("openshift-shop", "application", nil, tolerant),
		deployment("team", "tolerant", argo, tolerant),
		deployment("team", "pinned", argo, corev1.PodSpec{NodeName: "infra-0"}),
		deployment("team", "harmless", argo, corev1.PodSpec{}),
		deployment("lenient", "by-default", argo, corev1.PodSpec{}),
		object(cluster.Jobs, "team", "hook", func(j *batchv1.Job) { j.Labels, j.Spec.Template.Spec = argo, tolerant }),
		object(cluster.Jobs, "team", "pinned-hook", func(j *batchv1.Job) { j.Labels, j.Spec.Template.Spec.NodeName = argo, "infra-0" }),
	)
	pool := plan.Pool{Nodes: []string{"infra-0"}, Taints: []corev1.Taint{{Key: cluster.InfraRole, Effect: corev1.TaintEffectNoSchedule}}}
	got := buildAllowList(s, []v1alpha1.ExemptWorkload{{Namespace: "falcon"}, {Namespace: "shop", Name: "scanner"}}, protectedPoolsOf(s, []plan.Pool{pool}))
	want := allowList{
		namespaces: slices.Sorted(slices.Values(append([]string{"falcon", "openshift-etcd", "openshift-ingress"}, systemNamespaces...))),
		workloads:  []string{"lenient/by-default", "shop/scanner", "team/hook", "team/pinned", "team/pinned-hook", "team/tolerant"},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(allowList{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPreferNoScheduleTaintsAreNotGuarded(t *testing.T) {
	soft := plan.Pool{Taints: []corev1.Taint{{Key: "a", Effect: corev1.TaintEffectPreferNoSchedule}}}
	if got := validations(protectedPoolsOf(cluster.New(cluster.Origin{}), []plan.Pool{soft, {}})); len(got) != 1 {
		t.Errorf("got %v, want only the rule on nodeName", got)
	}
}
