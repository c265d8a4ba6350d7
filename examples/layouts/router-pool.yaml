# Routers get small machines of their own, so that a hungry Prometheus cannot slow down ingress.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata:
  name: cluster
spec:
  machineRemoval: RequireAcceptance
  pools:
  - name: infra
    machines: {replicas: 3, instanceType: r6i.xlarge}
  - name: ingress
    machines: {replicas: 3, instanceType: c6i.xlarge}
  components:
    router: {pool: ingress}
