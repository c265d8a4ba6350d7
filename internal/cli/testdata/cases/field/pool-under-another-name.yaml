# Situation: The infra nodes are already in a MachineConfigPool of their own, named "infrastructure". The layout asks
#   for machineConfigPool: true.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/pool-under-another-name.yaml -f testdata/cases/field/pool-under-another-name.layout.yaml
# Expected: The pool that exists is used, or the plan says that it exists under another name. No second pool is planned.
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: infrastructure, labels: {pools.operator.machineconfiguration.openshift.io/infrastructure: ""}}
spec:
  nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}
  machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, infrastructure]}]}
  configuration: {name: rendered-infrastructure-bbbb}
status: {configuration: {name: rendered-infrastructure-bbbb}, conditions: [{type: Updated, status: 'True'}]}
