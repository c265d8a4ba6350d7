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

// Every file that `oc infra render` writes gives its object this Argo CD annotation. The options make Argo CD keep the object when
// its file or its Application is deleted, because the object may be the default router or a MachineSet in use. They also turn
// client-side validation off, because a file may have only some of the fields of an existing object, and so lack required ones.
const (
	SyncOptionsAnnotation = "argocd.argoproj.io/sync-options"
	SyncOptions           = "Prune=false,Delete=false,ServerSideApply=true,Validate=false"
)

// WasRendered reports whether a file of `oc infra render` has been applied to the object.
func WasRendered(o metav1.Object) bool {
	return o.GetAnnotations()[SyncOptionsAnnotation] == SyncOptions
}
