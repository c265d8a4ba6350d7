# What OpenShift GitOps 1.16 to 1.21 lets its default instance do across the cluster. The source is
# policyRulesForClusterConfig in redhat-developer/gitops-operator.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-gitops}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: default-instance}
rules:
- {apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}
- {nonResourceURLs: ["*"], verbs: [get, list]}
- apiGroups:
  - config.openshift.io
  - console.openshift.io
  - machine.openshift.io
  - machineconfiguration.openshift.io
  - operator.openshift.io
  - operators.coreos.com
  - rbac.authorization.k8s.io
  - storage.k8s.io
  - user.openshift.io
  resources: ["*"]
  verbs: ["*"]
- {apiGroups: [""], resources: [configmaps, namespaces, persistentvolumeclaims, persistentvolumes], verbs: ["*"]}
- {apiGroups: [compliance.openshift.io], resources: [scansettingbindings], verbs: ["*"]}
- {apiGroups: [""], resources: [serviceaccounts], verbs: [impersonate]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: default-instance}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: default-instance}
subjects:
- {kind: ServiceAccount, namespace: openshift-gitops, name: openshift-gitops-argocd-application-controller}
