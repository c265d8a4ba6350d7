# The permissions that the operator needs in addition to the ClusterRole oc-infra.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: oc-infra-operator
rules:
- apiGroups: [infranodes.dev]
  resources: [infralayouts/status]
  verbs: [update]
# The guard is created by server-side apply, because resourceNames cannot restrict a POST.
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [oc-infra-guard, oc-infra-guard-workloads]
  verbs: [get, list, watch, create, patch, update, delete]
# Events about a cluster-scoped object go to the namespace default.
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
# These authenticate and authorize the clients of the metrics endpoint.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: oc-infra-leader-election
  namespace: oc-infra
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: oc-infra
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: oc-infra
subjects:
- kind: ServiceAccount
  name: oc-infra
  namespace: oc-infra
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: oc-infra-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: oc-infra-operator
subjects:
- kind: ServiceAccount
  name: oc-infra
  namespace: oc-infra
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: oc-infra-leader-election
  namespace: oc-infra
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: oc-infra-leader-election
subjects:
- kind: ServiceAccount
  name: oc-infra
  namespace: oc-infra
