# Situation: Both replicas of the user workload Thanos Ruler run on infra-2, as releases without an anti-affinity rule
#   for it allow. Losing that node stops all user alerts.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/replicas-on-one-node.yaml
# Expected: A remark, at least, that its replicas share one node.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-user-workload-monitoring}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data:
  config.yaml: |
    prometheusOperator: &infra {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    prometheusK8s: *infra
    alertmanagerMain: *infra
    thanosQuerier: *infra
    kubeStateMetrics: *infra
    openshiftStateMetrics: *infra
    telemeterClient: *infra
    monitoringPlugin: *infra
    metricsServer: *infra
    enableUserWorkload: true
---
apiVersion: v1
kind: ConfigMap
metadata: {name: user-workload-monitoring-config, namespace: openshift-user-workload-monitoring}
data:
  config.yaml: |
    thanosRuler: &infra {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    prometheus: *infra
    prometheusOperator: *infra
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: thanos-ruler-user-workload, namespace: openshift-user-workload-monitoring}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: thanos-ruler}
  template:
    metadata:
      labels: {app.kubernetes.io/name: thanos-ruler}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: thanos-ruler-user-workload-0
  namespace: openshift-user-workload-monitoring
  labels: {app.kubernetes.io/name: thanos-ruler}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: thanos-ruler-user-workload, controller: true}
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
---
apiVersion: v1
kind: Pod
metadata:
  name: thanos-ruler-user-workload-1
  namespace: openshift-user-workload-monitoring
  labels: {app.kubernetes.io/name: thanos-ruler}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: thanos-ruler-user-workload, controller: true}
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
