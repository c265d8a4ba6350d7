# Situation: The MachineConfigPool of the infra nodes is degraded, so they take no more configuration and the next
#   upgrade will not finish on them.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/degraded-infra-pool.yaml
# Expected: A warning or error that names the pool and its reason.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: infra, labels: {pools.operator.machineconfiguration.openshift.io/infra: ""}}
spec:
  nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}
  machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, infra]}]}
  configuration: {name: rendered-infra-bbbb}
status:
  configuration: {name: rendered-infra-bbbb}
  conditions:
  - {type: Updated, status: 'False'}
  - {type: Degraded, status: 'True'}
  - {type: NodeDegraded, status: 'True', message: Node infra-1 has a file that differs from its configuration}
  degradedMachineCount: 1
