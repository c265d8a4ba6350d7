# Situation: The value of the infra label tells groups apart: infra-2 has the value "logging", and a log store selects
#   it by that.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/infra-label-two-values.yaml
# Expected: infra-2 keeps its value, or the plan is blocked and names log-store.
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/infra: logging, node-role.kubernetes.io/worker: ""}
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: log-store, namespace: openshift-logging}
spec:
  replicas: 1
  selector: {matchLabels: {app: log-store}}
  template:
    metadata: {labels: {app: log-store}}
    spec:
      containers: [{name: main, image: registry.example.com/main}]
      nodeSelector: {node-role.kubernetes.io/infra: logging}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: log-store-5d8f-0
  namespace: openshift-logging
  labels: {app: log-store, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: log-store-5d8f, controller: true}]
spec:
  nodeName: infra-2
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {node-role.kubernetes.io/infra: logging}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
