# Situation: Three infra nodes with the infra taint run both Data Foundation and the router. The storage daemons were
#   given a toleration for that taint, and everything runs.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/odf-shared-fix-strands-router.yaml
# Expected: No fix that swaps the infra taint for the storage taint, unless it says that the router must tolerate that
#   or move first.
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels:
    kubernetes.io/hostname: infra-0
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: infra-1
  labels:
    kubernetes.io/hostname: infra-1
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels:
    kubernetes.io/hostname: infra-2
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rook-ceph-osd-0, namespace: openshift-storage}
spec:
  replicas: 1
  selector: {matchLabels: {app: rook-ceph-osd-0}}
  template:
    metadata: {labels: {app: rook-ceph-osd-0}}
    spec:
      containers: [{name: main, image: registry.example.com/main}]
      nodeSelector: {cluster.ocs.openshift.io/openshift-storage: ""}
      tolerations: [{key: node.ocs.openshift.io/storage, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: rook-ceph-osd-0-5d8f-0
  namespace: openshift-storage
  labels: {app: rook-ceph-osd-0, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rook-ceph-osd-0-5d8f, controller: true}]
spec:
  nodeName: infra-0
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {cluster.ocs.openshift.io/openshift-storage: ""}
  tolerations: [{key: node.ocs.openshift.io/storage, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
