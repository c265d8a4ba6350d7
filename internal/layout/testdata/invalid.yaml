apiVersion: infranodes.dev/v1
kind: Infralayout
metadata: {name: prod}
isolation: None
spec:
  pools:
  - nmae: one
    purpose: infra
    replicas: 3
    machines:
      replicas: "3"
      zones: [1, b, b]
      memory: 32
      disk: 200GB
      colour: blue
    taints:
    - {key: node.kubernetes.io/not-ready, effect: NoShedule}
    - {key: dedicated, value: true}
  - name: Two
    machineSets: demo-infra-a
    machineConfigPool: maybe
    WorkerRole: Delete
  - nodes:
      name: [a, b]
  - nodes: {names: [b]}
    machines: {replicas: 0}
  -
  components:
    router: {pool: on}
    registry: infra
    router: {}
  exemptWorkloads:
  - reason: agent
