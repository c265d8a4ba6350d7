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

// applicationController is the ServiceAccount that the default Argo CD instance of OpenShift GitOps uses to sync.
var applicationController = rbacv1.Subject{
	Kind: rbacv1.ServiceAccountKind, Namespace: "openshift-gitops", Name: "openshift-gitops-argocd-application-controller",
}

// writableByDefault reports whether the default Argo CD instance may write a kind. It may read every kind. This follows
// policyRulesForClusterConfig in redhat-developer/gitops-operator, for the kinds that can hold a placement.
func writableByDefault(kind schema.GroupKind) bool {
	switch kind.Group {
	case "operators.coreos.com", "operator.openshift.io", "config.openshift.io",
		"machine.openshift.io", "machineconfiguration.openshift.io":
		return true
	}
	return kind == cluster.Namespaces.GroupKind() || kind == cluster.ConfigMaps.GroupKind()
}

// addRBAC adds the roles that let the default Argo CD instance patch, by name, each object that it may not write by default.
// A server-side apply that creates an object also needs the verb create.
func (o *Output) addRBAC(manifests []*manifest) error {
	rules := map[string][]rbacv1.PolicyRule{}
	for _, m := range manifests {
		if ref := m.ref(); !writableByDefault(ref.GroupKind()) {
			verbs := []string{"patch"}
			if m.form == created {
				verbs = append(verbs, "create")
			}
			// The resource name is not known for the kind of a custom component, so the rule covers all resources of the group.
			rules[ref.Namespace] = append(rules[ref.Namespace], rbacv1.PolicyRule{
				APIGroups: []string{ref.GroupKind().Group}, Resources: []string{cmp.Or(m.resource, rbacv1.ResourceAll)},
				ResourceNames: []string{ref.Name}, Verbs: verbs,
			})
		}
	}
	var objects []any
	for _, namespace := range slices.Sorted(maps.Keys(rules)) {
		kind := "ClusterRole"
		metadata := fields{"name": roleName}
		if namespace != "" {
			kind = "Role"
			metadata["namespace"] = namespace
		}
		apiVersion := rbacv1.SchemeGroupVersion.String()
		objects = append(objects,
			fields{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "rules": rules[namespace]},
			fields{
				"apiVersion": apiVersion, "kind": kind + "Binding", "metadata": metadata, "subjects": []rbacv1.Subject{applicationController},
				"roleRef": rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: roleName},
			})
	}
	if len(objects) == 0 {
		return nil
	}
	return o.add(RBACFile, "The permissions that the default Argo CD instance needs to sync the parent directory.\n"+
		"As cluster-admin, apply this file before the first sync, and again when it changes:\n  oc apply -f rbac.yaml", objects...)
}
