# Situation: The infra nodes have a NoExecute taint that the machine config daemon does not tolerate, as in early 4.x
#   releases. Without the daemon they get no configuration and no updates.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/config-daemon-shut-out.yaml
# Expected: A warning or error which says so, and advises another taint.
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoExecute}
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
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoExecute}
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
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoExecute}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: machine-config-daemon, namespace: openshift-machine-config-operator}
spec:
  selector: {matchLabels: {app: machine-config-daemon}}
  template:
    metadata: {labels: {app: machine-config-daemon}}
    spec: {containers: [{name: main, image: registry.example.com/main}], tolerations: [{operator: Exists, effect: NoSchedule}]}
status: {desiredNumberScheduled: 0, updatedNumberScheduled: 0, numberReady: 0, numberAvailable: 0}
