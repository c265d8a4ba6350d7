# Situation: One of the three infra nodes has been unreachable for three days. The routers run on the other two.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/dead-infra-node.yaml
# Expected: A warning or error that names infra-2 and says that it is not Ready: only two infra nodes are left.
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', node-role.kubernetes.io/infra: ''}
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
  - {key: node.kubernetes.io/unreachable, effect: NoSchedule}
  - {key: node.kubernetes.io/unreachable, effect: NoExecute}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: Unknown, reason: NodeStatusUnknown, lastTransitionTime: '2026-11-28T02:00:00Z'}
