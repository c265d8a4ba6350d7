// Package guard builds the "guard": a ValidatingAdmissionPolicy that rejects, or warns about, application pods that tolerate
// the taints of infra nodes. The package does no I/O.
//
// The guard prevents accidents and is not a security boundary. When in doubt it admits the pod, and the audit reports any
// application that reaches an infra node.
package guard

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

const (
	// Name is the name of the policy, and of the binding that applies it to pods.
	Name = "oc-infra-guard"
	// workloadsBindingName is the name of the binding that applies the policy to Deployments and other workloads.
	workloadsBindingName = Name + "-workloads"
)

var (
	policies = cluster.Custom(admissionv1.GroupName, "v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies").
			Named(types.NamespacedName{Name: Name})
	bindings = cluster.Custom(admissionv1.GroupName, "v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings").
			Named(types.NamespacedName{Name: Name}, types.NamespacedName{Name: workloadsBindingName})
)

// Kinds returns the kinds of the guard's objects, each restricted to the guard's object names.
func Kinds() []cluster.Kind { return []cluster.Kind{policies, bindings} }

// Supported reports whether the cluster serves ValidatingAdmissionPolicies as v1.
func Supported(s *cluster.Snapshot) bool { return s.AtLeast(4, 17) }

// Build returns the policy and its bindings, for a layout whose guard is Warn or Deny. Every default is set explicitly, so that
// the objects can be compared with what the API server stores.
func Build(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec, pools []plan.Pool) []cluster.Object {
	protected := protectedPoolsOf(s, pools)
	allowed := buildAllowList(s, spec.ExemptWorkloads, protected)
	pods := []admissionv1.NamedRuleWithOperations{createAndUpdate("", cluster.Pods.Resource)}
	workloads := []admissionv1.NamedRuleWithOperations{
		createAndUpdate("apps", cluster.Deployments.Resource, cluster.StatefulSets.Resource),
		createAndUpdate("batch", cluster.CronJobs.Resource, cluster.Jobs.Resource),
	}

	policy := &admissionv1.ValidatingAdmissionPolicy{Spec: admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy:    new(admissionv1.Ignore),
		MatchConstraints: matchResources(append(pods, workloads...)),
		Variables:        append(variables(allowed.workloads), poolVariables(protected)...),
		Validations:      validations(protected),
	}}
	policy.Spec.MatchConstraints.NamespaceSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: allowed.namespaces},
	}
	action := admissionv1.Warn
	if spec.Guard == v1alpha1.GuardDeny {
		action = admissionv1.Deny
	}
	// As in pod security admission, a Deployment or other workload only gets a warning. If it were rejected, oc-infra could
	// never read it to find that it belongs to an exempt product, and add it to the allow list.
	warnOnWorkloads := binding(workloadsBindingName, admissionv1.Warn, workloads)
	return []cluster.Object{withMetadata(policy, policies, Name), binding(Name, action, pods), warnOnWorkloads}
}

func binding(name string, action admissionv1.ValidationAction, rules []admissionv1.NamedRuleWithOperations) cluster.Object {
	return withMetadata(&admissionv1.ValidatingAdmissionPolicyBinding{Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName:        Name,
		MatchResources:    matchResources(rules),
		ValidationActions: []admissionv1.ValidationAction{action},
	}}, bindings, name)
}

func withMetadata(o cluster.Object, kind cluster.Kind, name string) cluster.Object {
	o.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	o.SetName(name)
	o.SetLabels(map[string]string{v1alpha1.CreatedLabel: "true"})
	return o
}

func matchResources(rules []admissionv1.NamedRuleWithOperations) *admissionv1.MatchResources {
	return &admissionv1.MatchResources{
		ResourceRules:     rules,
		MatchPolicy:       new(admissionv1.Equivalent),
		NamespaceSelector: &metav1.LabelSelector{},
		ObjectSelector:    &metav1.LabelSelector{},
	}
}

// createAndUpdate matches updates too, because a toleration can be added to a pod that is not scheduled yet.
func createAndUpdate(group string, resources ...string) admissionv1.NamedRuleWithOperations {
	return admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
		Rule: admissionv1.Rule{
			APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: resources, Scope: new(admissionv1.NamespacedScope),
		},
	}}
}
