# What this operator's own code made of ../cases.yaml. It is a record: do not edit it to make a test pass.
repository: github.com/openshift/cluster-image-registry-operator
commit: 90e608b3e66c284a5b41bc57e6d0d3a45aceebdc
kinds: [Config, ImagePruner]
results:
  registry with no placement:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: &affinity1 {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {docker-registry: default}}, namespaces: [openshift-image-registry], topologyKey: kubernetes.io/hostname}]}}
      topologySpreadConstraints: &spread1 [{labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}, {labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: node-role.kubernetes.io/worker, whenUnsatisfiable: DoNotSchedule}, {labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: &spread2 [{labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}, {labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
  registry with one replica:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints: *spread1
      replicas: 1
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      topologySpreadConstraints: *spread2
      replicas: 1
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints: *spread1
      replicas: 1
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}, type: RollingUpdate}
  registry with three replicas:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints: *spread1
      replicas: 3
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 2}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      topologySpreadConstraints: *spread2
      replicas: 3
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 2}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints: *spread1
      replicas: 3
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 2}, type: RollingUpdate}
  registry that is recreated:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints: *spread1
      replicas: 1
      strategy: {type: Recreate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      topologySpreadConstraints: *spread2
      replicas: 1
      strategy: {type: Recreate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      topologySpreadConstraints: *spread1
      replicas: 1
      strategy: {type: Recreate}
  registry in a cluster without zones:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      topologySpreadConstraints: &spread3 [{labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}, {labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: node-role.kubernetes.io/worker, whenUnsatisfiable: DoNotSchedule}]
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: &spread4 [{labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}]
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      topologySpreadConstraints: *spread3
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
  registry in a cluster where only some nodes have a zone:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread4
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
  registry on a rack, with a toleration:
    found:
      nodeSelector: {kubernetes.io/os: linux, rack: r1}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: example.com/edge, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread2
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux, rack: r1}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
  registry with an empty selector:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread2
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
  registry with an empty spread:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
  registry with a spread and an affinity of its own:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: &affinity2 {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {labelSelector: {matchLabels: {docker-registry: default}}, topologyKey: kubernetes.io/hostname}, weight: 50}]}}
      topologySpreadConstraints: &spread5 [{labelSelector: {matchLabels: {docker-registry: default}}, maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}]
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity2
      topologySpreadConstraints: *spread5
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      affinity: *affinity2
      topologySpreadConstraints: *spread5
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}, type: RollingUpdate}
  pruner with no placement:
    found: {}
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
    reverted: {}
  pruner on a rack, with a toleration and an affinity:
    found:
      nodeSelector: {kubernetes.io/os: linux, rack: r1}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity2
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: example.com/edge, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity2
    reverted:
      nodeSelector: {kubernetes.io/os: linux, rack: r1}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity2
