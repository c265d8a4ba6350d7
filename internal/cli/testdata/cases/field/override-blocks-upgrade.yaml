# Situation: To put the monitoring operator itself on an infra node, its Deployment was made unmanaged in the
#   ClusterVersion's overrides. The cluster reports Upgradeable=False for that.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/override-blocks-upgrade.yaml --target-version 4.21
# Expected: A warning or error that names the override.
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata: {name: version}
spec:
  overrides:
  - {group: apps, kind: Deployment, namespace: openshift-monitoring, name: cluster-monitoring-operator, unmanaged: true}
status:
  desired: {version: 4.20.4}
  history:
  - {state: Completed, version: 4.20.4}
  conditions:
  - {type: Upgradeable, status: 'False', reason: ClusterVersionOverridesSet}
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-monitoring}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cluster-monitoring-operator, namespace: openshift-monitoring}
spec:
  replicas: 1
  selector:
    matchLabels: {app: cluster-monitoring-operator}
  template:
    metadata:
      labels: {app: cluster-monitoring-operator}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: cluster-monitoring-operator-5d8f-0
  namespace: openshift-monitoring
  labels: {app: cluster-monitoring-operator, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: cluster-monitoring-operator-5d8f, controller: true}
spec:
  nodeName: infra-2
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {node-role.kubernetes.io/infra: ''}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
