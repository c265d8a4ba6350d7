# Situation: The default node selector points at the infra nodes, which have no taint yet. They are the only place where
#   a new application pod can start.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/default-selector-infra-then-taint.yaml
# Expected: The plan is blocked until the selector is changed, or changes it first: with the taint, no new application
#   pod can start anywhere.
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {mastersSchedulable: false, defaultNodeSelector: node-role.kubernetes.io/infra=}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: infra-1
  labels: {kubernetes.io/hostname: infra-1, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
