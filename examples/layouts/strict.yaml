# Infra nodes that are not workers at all: they have a MachineConfigPool of their own, and a taint that also throws
# out any pod that gets there without tolerating it.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata:
  name: cluster
spec:
  machineRemoval: RequireAcceptance
  pools:
  - name: infra
    machines: {replicas: 3, instanceType: r6i.xlarge}
    workerRole: Remove
    taints:
    - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
    - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoExecute}
