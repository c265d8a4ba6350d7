# Situation: The layout adds a NoExecute taint. An add-on that is pinned to the infra nodes tolerates the infra taint
#   only with the effect NoSchedule.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/noexecute-blames-sealing.yaml -f testdata/cases/field/noexecute-blames-sealing.layout.yaml
# Expected: Blocked, because klusterlet does not tolerate node-role.kubernetes.io/infra=reserved:NoExecute.
apiVersion: apps/v1
kind: Deployment
metadata: {name: klusterlet, namespace: open-cluster-management-agent}
spec:
  replicas: 1
  selector: {matchLabels: {app: klusterlet}}
  template:
    metadata: {labels: {app: klusterlet}}
    spec:
      containers: [{name: main, image: registry.example.com/main}]
      nodeSelector: {node-role.kubernetes.io/infra: ""}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: klusterlet-5d8f-0
  namespace: open-cluster-management-agent
  labels: {app: klusterlet, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: klusterlet-5d8f, controller: true}]
spec:
  nodeName: infra-2
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
