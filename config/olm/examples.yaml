# The layouts that the console offers. Its form starts from the first. Each suits any platform, and changes nothing until its
# mode is Enforce.
- apiVersion: infranodes.dev/v1alpha1
  kind: InfraLayout
  metadata: {name: cluster}
  spec:
    mode: Observe
    machineRemoval: RequireAcceptance
- apiVersion: infranodes.dev/v1alpha1
  kind: InfraLayout
  metadata: {name: cluster}
  spec:
    mode: Observe
    machineRemoval: RequireAcceptance
    pools:
    - name: infra
      nodes:
        selector:
          matchLabels: {node-role.kubernetes.io/infra: ""}
