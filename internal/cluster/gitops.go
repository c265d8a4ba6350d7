package cluster

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// GitOpsOwner names the GitOps tool that manages an object and would overwrite a change to it, or returns "".
func GitOpsOwner(o metav1.Object) string {
	has := func(key string) bool { return o.GetLabels()[key] != "" || o.GetAnnotations()[key] != "" }
	managedBy := func(manager string) bool {
		return slices.ContainsFunc(o.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool {
			return strings.HasPrefix(f.Manager, manager)
		})
	}
	switch {
	case has("argocd.argoproj.io/tracking-id"), has("argocd.argoproj.io/instance"),
		managedBy("argocd-controller"), managedBy("argocd-application-controller"):
		return "Argo CD"
	case has("apps.open-cluster-management.io/hosting-subscription"), managedBy("config-policy-controller"):
		return "Advanced Cluster Management"
	case has("hive.openshift.io/managed"):
		return "Hive"
	}
	return ""
}
