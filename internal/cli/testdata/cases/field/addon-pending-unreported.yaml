# Situation: An add-on that the catalog does not place was pinned to the infra nodes without a toleration. Its pod has
#   been Pending for a day.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/addon-pending-unreported.yaml
# Expected: A finding that names klusterlet and the taint.
apiVersion: apps/v1
kind: Deployment
metadata: {name: klusterlet, namespace: open-cluster-management-agent}
spec:
  replicas: 1
  selector: {matchLabels: {app: klusterlet}}
  template:
    metadata: {labels: {app: klusterlet}}
    spec: {containers: [{name: main, image: registry.example.com/main}], nodeSelector: {node-role.kubernetes.io/infra: ""}}
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: v1
kind: Pod
metadata:
  name: klusterlet-5d8f-0
  namespace: open-cluster-management-agent
  labels: {app: klusterlet, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: klusterlet-5d8f, controller: true}]
  creationTimestamp: '2026-11-30T09:00:00Z'
spec: {containers: [{name: main, image: registry.example.com/main}], nodeSelector: {node-role.kubernetes.io/infra: ""}}
status:
  phase: Pending
  conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: 3 nodes have a taint that the pod does not tolerate}]
