# Situation: Three nodes are kept for Data Foundation by its label and taint, and run no application. They lack the
#   infra label, and only for that they are billed: 6 core-pairs.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/storage-without-infra-label.yaml
# Expected: A finding, with the command that adds the label. docs/rules.md says that a dedicated storage node has it.
apiVersion: v1
kind: Node
metadata:
  name: storage-0
  labels:
    kubernetes.io/hostname: storage-0
    kubernetes.io/os: linux
    node-role.kubernetes.io/worker: ""
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node.ocs.openshift.io/storage, value: 'true', effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: storage-1
  labels:
    kubernetes.io/hostname: storage-1
    kubernetes.io/os: linux
    node-role.kubernetes.io/worker: ""
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node.ocs.openshift.io/storage, value: 'true', effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: storage-2
  labels:
    kubernetes.io/hostname: storage-2
    kubernetes.io/os: linux
    node-role.kubernetes.io/worker: ""
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node.ocs.openshift.io/storage, value: 'true', effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
