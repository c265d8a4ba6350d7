# Situation: An infra node was cordoned and forgotten. Its MachineConfigPool may have one node unavailable, and a
#   cordoned node counts as that one, so an upgrade starts on none of the three.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/cordoned-node-stalls-upgrade.yaml --target-version 4.21
# Expected: A warning or error that names the cordoned node or its pool.
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', node-role.kubernetes.io/infra: ''}
spec:
  unschedulable: true
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
  - {key: node.kubernetes.io/unschedulable, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: infra
  labels: {pools.operator.machineconfiguration.openshift.io/infra: ''}
spec:
  nodeSelector:
    matchLabels: {node-role.kubernetes.io/infra: ''}
  machineConfigSelector:
    matchExpressions:
    - key: machineconfiguration.openshift.io/role
      operator: In
      values: [infra, worker]
  configuration: {name: rendered-infra-bbbb}
status:
  configuration: {name: rendered-infra-bbbb}
  machineCount: 3
  readyMachineCount: 2
  unavailableMachineCount: 1
  conditions:
  - {type: Updated, status: 'False'}
  - {type: Updating, status: 'True'}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: router-default, namespace: openshift-ingress}
spec:
  maxUnavailable: 50%
  selector:
    matchLabels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}
status: {currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1, expectedPods: 2}
