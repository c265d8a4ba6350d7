# What this operator's own code made of ../cases.yaml. It is a record: do not edit it to make a test pass.
repository: github.com/openshift/cluster-dns-operator
commit: 4b8ae49940eefc50fa48da5179e735dd6ccd42d9
kinds: [DNS]
results:
  DNS with no placement:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS with an empty list of tolerations:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS with a toleration of its own:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: example.com/edge, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: example.com/edge, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: example.com/edge, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS that tolerates everything:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS on workers:
    found:
      nodeSelector: {node-role.kubernetes.io/worker: ''}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {node-role.kubernetes.io/worker: ''}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {node-role.kubernetes.io/worker: ''}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS whose selector matches no node:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS that selects infra nodes without tolerating them:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS that selects a cordoned node:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS that selects a node with a PreferNoSchedule taint:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
  DNS that tolerates one of its node's two taints:
    found:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    moved:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
    reverted:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
      strategy: {rollingUpdate: {maxSurge: 10%, maxUnavailable: 0}, type: RollingUpdate}
      minReadySeconds: 9
