# Only `components.monitoring.volumes: Recreate` deletes claims, so the default install does not grant this.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: oc-infra-recreate-volumes
  namespace: openshift-monitoring
rules:
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: oc-infra-recreate-volumes
  namespace: openshift-monitoring
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: oc-infra-recreate-volumes
subjects:
- kind: ServiceAccount
  name: oc-infra
  namespace: oc-infra
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: oc-infra-recreate-volumes
  namespace: openshift-user-workload-monitoring
rules:
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: oc-infra-recreate-volumes
  namespace: openshift-user-workload-monitoring
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: oc-infra-recreate-volumes
subjects:
- kind: ServiceAccount
  name: oc-infra
  namespace: oc-infra
