# Three workers become infra nodes, and their applications are evicted. This is the way without a Machine API.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata:
  name: cluster
spec:
  machineRemoval: RequireAcceptance
  pools:
  - name: infra
    nodes:
      names:
      - ip-10-0-12-22.ec2.internal
      - ip-10-0-42-22.ec2.internal
      - ip-10-0-72-22.ec2.internal
