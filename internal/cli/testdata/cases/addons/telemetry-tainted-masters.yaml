# Situation: The Scheduler has mastersSchedulable: true, and the administrator has put a taint of their own on the
#   masters. Telemetry reads only the Scheduler.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/telemetry-tainted-masters.yaml -o json
# Expected: Telemetry counts the three masters too: 5 nodes and 10 core-pairs.
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {mastersSchedulable: true}
---
apiVersion: v1
kind: Node
metadata:
  name: master-0
  labels: {kubernetes.io/hostname: master-0, kubernetes.io/os: linux, node-role.kubernetes.io/master: "", node-role.kubernetes.io/worker: ""}
spec: {taints: [{key: dedicated, value: platform, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: master-1
  labels: {kubernetes.io/hostname: master-1, kubernetes.io/os: linux, node-role.kubernetes.io/master: "", node-role.kubernetes.io/worker: ""}
spec: {taints: [{key: dedicated, value: platform, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: master-2
  labels: {kubernetes.io/hostname: master-2, kubernetes.io/os: linux, node-role.kubernetes.io/master: "", node-role.kubernetes.io/worker: ""}
spec: {taints: [{key: dedicated, value: platform, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
