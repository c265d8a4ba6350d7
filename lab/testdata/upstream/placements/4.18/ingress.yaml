# What this operator's own code made of ../cases.yaml. It is a record: do not edit it to make a test pass.
repository: github.com/openshift/cluster-ingress-operator
commit: fa958db6ac41da40aa032efa02cd4bb7365e59b9
kinds: [IngressController]
results:
  router with no placement:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: &affinity1 {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: node.openshift.io/remote-worker, operator: NotIn, values: ['']}]}]}}, podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {labelSelector: {matchExpressions: [{key: ingresscontroller.operator.openshift.io/deployment-ingresscontroller, operator: In, values: [default]}, {key: ingresscontroller.operator.openshift.io/hash, operator: NotIn, values: [OWN-HASH]}]}, topologyKey: kubernetes.io/hostname}, weight: 100}]}, podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchExpressions: [{key: ingresscontroller.operator.openshift.io/deployment-ingresscontroller, operator: In, values: [default]}, {key: ingresscontroller.operator.openshift.io/hash, operator: In, values: [OWN-HASH]}]}, topologyKey: kubernetes.io/hostname}]}}
      topologySpreadConstraints: &spread1 [{labelSelector: {matchExpressions: [{key: ingresscontroller.operator.openshift.io/hash, operator: In, values: [OWN-HASH]}]}, maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router with four replicas:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 4
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 4
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 4
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
  router on the host network:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: &affinity2 {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: node.openshift.io/remote-worker, operator: NotIn, values: ['']}]}]}}}
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity2
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity2
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
  router behind node ports:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 3
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 3
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 3
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router in a single-replica topology:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity2
      topologySpreadConstraints: *spread1
      replicas: 1
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity2
      topologySpreadConstraints: *spread1
      replicas: 1
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity2
      topologySpreadConstraints: *spread1
      replicas: 1
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
  router that defaults to the control plane:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: &affinity3 {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{podAffinityTerm: {labelSelector: {matchExpressions: [{key: ingresscontroller.operator.openshift.io/deployment-ingresscontroller, operator: In, values: [default]}, {key: ingresscontroller.operator.openshift.io/hash, operator: NotIn, values: [OWN-HASH]}]}, topologyKey: kubernetes.io/hostname}, weight: 100}]}, podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchExpressions: [{key: ingresscontroller.operator.openshift.io/deployment-ingresscontroller, operator: In, values: [default]}, {key: ingresscontroller.operator.openshift.io/hash, operator: In, values: [OWN-HASH]}]}, topologyKey: kubernetes.io/hostname}]}}
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity3
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity3
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router on the control plane's host network:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}, type: RollingUpdate}
      minReadySeconds: 30
  router on a rack, with a toleration:
    found:
      nodeSelector: {kubernetes.io/os: linux, rack: r1}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/infra: ''}
      tolerations: [{key: example.com/edge, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, rack: r1}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router with only a toleration:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: example.com/edge, operator: Exists}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{key: example.com/edge, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router on infra nodes that tolerates one of their two taints:
    found:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/infra, value: reserved}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/infra, value: reserved}, {key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/infra, value: reserved}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router with an empty selector:
    found:
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router with an In expression of one value:
    found:
      nodeSelector: {rack: r1}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {rack: r1}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
  router with an Exists expression:
    found:
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      tolerations: [{effect: NoExecute, key: kubernetes.io/e2e-evict-taint-key, operator: Equal, value: evictTaintVal}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    moved:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
    reverted:
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
      affinity: *affinity1
      topologySpreadConstraints: *spread1
      replicas: 2
      strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 50%}, type: RollingUpdate}
      minReadySeconds: 30
