# Three new machines, one in each zone, to which the cluster autoscaler may add three more.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata:
  name: cluster
spec:
  pools:
  - name: infra
    machines:
      autoscale: {min: 3, max: 6}
      instanceType: r6i.xlarge
