package gitops

import (
	"cmp"
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// roleName names every role and binding in RBACFile.
const roleName = "oc-infra-argocd"

// applicationController is the account as which the default instance of OpenShift GitOps syncs.
var applicationController = rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "openshift-gitops", Name: "openshift-gitops-argocd-application-controller"}

// writableByDefault reports whether the default instance may write a kind. It may read every kind. This follows
// policyRulesForClusterConfig in redhat-developer/gitops-operator, for the kinds that can hold a placement.
func writableByDefault(kind schema.GroupKind) bool {
	switch kind.Group {
	case "operators.coreos.com", "operator.openshift.io", "config.openshift.io", "machine.openshift.io", "machineconfiguration.openshift.io":
		return true
	}
	return kind == cluster.Namespaces.GroupKind() || kind == cluster.ConfigMaps.GroupKind()
}

// addRBAC lets the default instance patch each object that it otherwise could not, by name. All that the files create
// is writable by default, so no rule grants create.
func (o *Output) addRBAC(manifests []*manifest) error {
	rules := map[string][]rbacv1.PolicyRule{}
	for _, m := range manifests {
		if ref := m.ref(); !writableByDefault(ref.GroupKind()) {
			// A plan does not know the resource of a kind that only the layout names.
			rules[ref.Namespace] = append(rules[ref.Namespace], rbacv1.PolicyRule{
				APIGroups: []string{ref.GroupKind().Group}, Resources: []string{cmp.Or(m.resource, rbacv1.ResourceAll)},
				ResourceNames: []string{ref.Name}, Verbs: []string{"patch"},
			})
		}
	}
	var objects []any
	for _, namespace := range slices.Sorted(maps.Keys(rules)) {
		kind, metadata := "ClusterRole", fields{"name": roleName}
		if namespace != "" {
			kind, metadata["namespace"] = "Role", namespace
		}
		apiVersion := rbacv1.SchemeGroupVersion.String()
		objects = append(objects,
			fields{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "rules": rules[namespace]},
			fields{
				"apiVersion": apiVersion, "kind": kind + "Binding", "metadata": metadata,
				"roleRef": rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: roleName}, "subjects": []rbacv1.Subject{applicationController},
			})
	}
	if len(objects) == 0 {
		return nil
	}
	return o.add(RBACFile, "What the default Argo CD instance lacks to sync the directory above. A cluster administrator applies it before the\n"+
		"first sync, and again when it changes:\n  oc apply -f rbac.yaml", objects...)
}
