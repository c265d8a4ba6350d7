# Situation: The infra MachineConfigPool selects only MachineConfigs of the role infra. A custom pool must select those
#   of the role worker too, which hold the whole base configuration.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/pool-without-worker-configs.yaml
# Expected: A warning or error on the pool, which says to add worker to its machineConfigSelector.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: infra, labels: {pools.operator.machineconfiguration.openshift.io/infra: ""}}
spec:
  nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}
  machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [infra]}]}
