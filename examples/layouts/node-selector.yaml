# No taints: a default node selector sends applications to the other workers. The registry stays where it is.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata:
  name: cluster
spec:
  machineRemoval: RequireAcceptance
  pools:
  - name: infra
    machines: {replicas: 3, instanceType: r6i.xlarge}
  isolation: NodeSelector
  components:
    registry: {manage: false}
