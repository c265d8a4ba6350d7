# Three new machines, one in each zone, larger than the workers and replaced if they fail.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata:
  name: cluster
spec:
  machineRemoval: RequireAcceptance
  pools:
  - name: infra
    machines:
      replicas: 3
      instanceType: r6i.xlarge
      disk: 200Gi
      healthCheck: true
