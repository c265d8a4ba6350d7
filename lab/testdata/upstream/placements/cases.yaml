# The inputs from which the records in each release's directory were made. Each object starts with an empty spec, and
# is then given `found`, `moved` and `found` again. `moved` is what oc-infra makes of `found`, for the infra nodes below.
nodes:
  zoned:
  - &master
    metadata: {name: master, labels: {kubernetes.io/os: linux, node-role.kubernetes.io/master: "", topology.kubernetes.io/zone: a}}
    spec: {taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]}
  - &worker
    metadata: {name: worker, labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: "", topology.kubernetes.io/zone: a, rack: r1}}
  - &infra
    metadata: {name: infra, labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: "", node-role.kubernetes.io/infra: "", topology.kubernetes.io/zone: a}}
    spec: &reserved
      taints:
      - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
      - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoExecute}
  without zones:
  - metadata: {name: worker, labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
  - &unzoned
    metadata: {name: infra, labels: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: "", node-role.kubernetes.io/infra: ""}}
    spec: *reserved
  partly zoned: [*master, *worker, *unzoned]
  special:
  - *master
  - *worker
  - *infra
  - metadata: {name: cordoned, labels: {kubernetes.io/os: linux, dns: cordoned}}
    spec: {unschedulable: true}
  - metadata: {name: preferred, labels: {kubernetes.io/os: linux, dns: preferred}}
    spec: {taints: [{key: example.com/spare, effect: PreferNoSchedule}]}
  - metadata: {name: two-taints, labels: {kubernetes.io/os: linux, dns: two-taints}}
    spec: {taints: [{key: example.com/edge, effect: NoSchedule}, {key: example.com/spare, effect: NoSchedule}]}

cases:
- name: router with no placement
  kind: IngressController
  found: {}
  moved:
    nodePlacement: &routerOnInfra
      nodeSelector: {matchLabels: &onInfra {node-role.kubernetes.io/infra: ""}}
      tolerations: [&ours {key: node-role.kubernetes.io/infra, operator: Exists}]
- name: router with four replicas
  kind: IngressController
  found: {replicas: 4}
  moved: {replicas: 4, nodePlacement: *routerOnInfra}
- name: router on the host network
  kind: IngressController
  publishing: HostNetwork
  found: {}
  moved: {nodePlacement: *routerOnInfra}
- name: router behind node ports
  kind: IngressController
  publishing: NodePortService
  found: {replicas: 3}
  moved: {replicas: 3, nodePlacement: *routerOnInfra}
- name: router in a single-replica topology
  kind: IngressController
  singleReplica: true
  found: {}
  moved: {nodePlacement: *routerOnInfra}
- name: router that defaults to the control plane
  kind: IngressController
  defaultPlacement: ControlPlane
  found: {}
  moved: {nodePlacement: *routerOnInfra}
- name: router on the control plane's host network
  kind: IngressController
  defaultPlacement: ControlPlane
  publishing: HostNetwork
  found: {}
  moved: {nodePlacement: *routerOnInfra}
- name: router on a rack, with a toleration
  kind: IngressController
  found:
    nodePlacement:
      nodeSelector: {matchLabels: {rack: r1, kubernetes.io/os: linux}}
      tolerations: [&edge {key: example.com/edge, operator: Exists}]
  moved:
    nodePlacement:
      nodeSelector: {matchLabels: &linuxInfra {node-role.kubernetes.io/infra: "", kubernetes.io/os: linux}}
      tolerations: [*edge, *ours]
- name: router with only a toleration
  kind: IngressController
  found: {nodePlacement: {tolerations: [*edge]}}
  moved: {nodePlacement: {nodeSelector: {matchLabels: *onInfra}, tolerations: [*edge, *ours]}}
- name: router on infra nodes that tolerates one of their two taints
  kind: IngressController
  found:
    nodePlacement:
      nodeSelector: {matchLabels: *onInfra}
      tolerations: [&noSchedule {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]
  moved: {nodePlacement: {nodeSelector: {matchLabels: *onInfra}, tolerations: [*noSchedule, *ours]}}
- name: router with an empty selector
  kind: IngressController
  found: {nodePlacement: {nodeSelector: {}}}
  moved: {nodePlacement: *routerOnInfra}
- name: router with an In expression of one value
  kind: IngressController
  found: {nodePlacement: {nodeSelector: {matchExpressions: [{key: rack, operator: In, values: [r1]}]}}}
  moved: {nodePlacement: *routerOnInfra}
- name: router with an Exists expression
  kind: IngressController
  found: {nodePlacement: {nodeSelector: {matchExpressions: [{key: rack, operator: Exists}]}}}
  moved: {nodePlacement: *routerOnInfra}

- name: DNS with no placement
  kind: DNS
  found: {}
  moved: {nodePlacement: {tolerations: &dnsEverywhere [{key: node-role.kubernetes.io/master, operator: Exists}, *ours]}}
- name: DNS with an empty list of tolerations
  kind: DNS
  found: {nodePlacement: {tolerations: []}}
  moved: {nodePlacement: {tolerations: *dnsEverywhere}}
- name: DNS with a toleration of its own
  kind: DNS
  found: {nodePlacement: {tolerations: [*edge]}}
  moved: {nodePlacement: {tolerations: [*edge, *ours]}}
- name: DNS that tolerates everything
  kind: DNS
  found: &everything {nodePlacement: {tolerations: [{operator: Exists}]}}
  moved: *everything
- name: DNS on workers
  kind: DNS
  found: {nodePlacement: {nodeSelector: {node-role.kubernetes.io/worker: ""}}}
  moved: {nodePlacement: {nodeSelector: {node-role.kubernetes.io/worker: ""}, tolerations: *dnsEverywhere}}
- name: DNS whose selector matches no node
  kind: DNS
  found: {nodePlacement: {nodeSelector: {rack: r9}}}
  moved: {nodePlacement: {nodeSelector: {rack: r9}, tolerations: *dnsEverywhere}}
- name: DNS that selects infra nodes without tolerating them
  kind: DNS
  found: {nodePlacement: {nodeSelector: *onInfra}}
  moved: {nodePlacement: {nodeSelector: *onInfra, tolerations: *dnsEverywhere}}
- name: DNS that selects a cordoned node
  kind: DNS
  nodes: special
  found: {nodePlacement: {nodeSelector: {dns: cordoned}}}
  moved: {nodePlacement: {nodeSelector: {dns: cordoned}, tolerations: *dnsEverywhere}}
- name: DNS that selects a node with a PreferNoSchedule taint
  kind: DNS
  nodes: special
  found: {nodePlacement: {nodeSelector: {dns: preferred}}}
  moved: {nodePlacement: {nodeSelector: {dns: preferred}, tolerations: *dnsEverywhere}}
- name: DNS that tolerates one of its node's two taints
  kind: DNS
  nodes: special
  found: {nodePlacement: {nodeSelector: {dns: two-taints}, tolerations: [*edge]}}
  moved: {nodePlacement: {nodeSelector: {dns: two-taints}, tolerations: [*edge, *ours]}}

- name: registry with no placement
  kind: Config
  found: {replicas: 2}
  moved: &registryOnInfra
    replicas: 2
    nodeSelector: *onInfra
    tolerations: [*ours]
    topologySpreadConstraints:
    - &byHost {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: &registry {matchLabels: {docker-registry: default}}}
    - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: *registry}
- name: registry with one replica
  kind: Config
  found: {replicas: 1}
  moved: {<<: *registryOnInfra, replicas: 1}
- name: registry with three replicas
  kind: Config
  found: {replicas: 3}
  moved: {<<: *registryOnInfra, replicas: 3}
- name: registry that is recreated
  kind: Config
  found: {replicas: 1, rolloutStrategy: Recreate}
  moved: {<<: *registryOnInfra, replicas: 1, rolloutStrategy: Recreate}
- name: registry in a cluster without zones
  kind: Config
  nodes: without zones
  found: {replicas: 2}
  moved: {<<: *registryOnInfra, topologySpreadConstraints: [*byHost]}
- name: registry in a cluster where only some nodes have a zone
  kind: Config
  nodes: partly zoned
  found: {replicas: 2}
  moved: {<<: *registryOnInfra, topologySpreadConstraints: [*byHost]}
- name: registry on a rack, with a toleration
  kind: Config
  found: {replicas: 2, nodeSelector: {rack: r1, kubernetes.io/os: linux}, tolerations: [*edge]}
  moved: {<<: *registryOnInfra, nodeSelector: *linuxInfra, tolerations: [*edge, *ours]}
- name: registry with an empty selector
  kind: Config
  found: {replicas: 2, nodeSelector: {}}
  moved: *registryOnInfra
- name: registry with an empty spread
  kind: Config
  found: {replicas: 2, topologySpreadConstraints: []}
  moved: {<<: *registryOnInfra, topologySpreadConstraints: []}
- name: registry with a spread and an affinity of its own
  kind: Config
  found:
    replicas: 2
    topologySpreadConstraints: &byRack [{maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway, labelSelector: *registry}]
    affinity: &apart
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 50, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: *registry}}
  moved: {<<: *registryOnInfra, topologySpreadConstraints: *byRack, affinity: *apart}

- name: pruner with no placement
  kind: ImagePruner
  found: {}
  moved: {nodeSelector: *onInfra, tolerations: [*ours]}
- name: pruner on a rack, with a toleration and an affinity
  kind: ImagePruner
  found: {nodeSelector: {rack: r1, kubernetes.io/os: linux}, tolerations: [*edge], affinity: *apart}
  moved: {nodeSelector: *linuxInfra, tolerations: [*edge, *ours], affinity: *apart}
