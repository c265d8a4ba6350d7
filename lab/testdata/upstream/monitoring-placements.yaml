# Placements of the two monitoring stacks. monitoring-workloads.yaml has what the real operator made of each.
# hosted is a cluster with an external control plane, and clusterMonitoring is the spec of ClusterMonitoring/cluster.

# No placement.
none:
  platform: |
    enableUserWorkload: true
  userWorkload: |
    alertmanager: {enabled: true}

# No placement, and no control-plane nodes.
none-hosted:
  hosted: true
  platform: |
    enableUserWorkload: true
  userWorkload: |
    alertmanager: {enabled: true}

# What oc-infra makes of "none".
ours:
  platform: |
    enableUserWorkload: true
    prometheusOperator: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    prometheusK8s: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    alertmanagerMain: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    thanosQuerier: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    kubeStateMetrics: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    openshiftStateMetrics: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    telemeterClient: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    monitoringPlugin: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    metricsServer: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
  userWorkload: |
    prometheusOperator: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    prometheus: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    thanosRuler: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    alertmanager: {enabled: true, nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}

# The default tolerations stay.
selectors-only:
  platform: |
    enableUserWorkload: true
    prometheusOperator: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    prometheusK8s: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    alertmanagerMain: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    thanosQuerier: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    kubeStateMetrics: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    openshiftStateMetrics: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    telemeterClient: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    monitoringPlugin: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    metricsServer: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
  userWorkload: |
    prometheusOperator: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    prometheus: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    thanosRuler: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
    alertmanager: {enabled: true, nodeSelector: {node-role.kubernetes.io/infra: ""}}

# The default selectors stay.
tolerations-only:
  platform: |
    enableUserWorkload: true
    prometheusOperator: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    prometheusK8s: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    alertmanagerMain: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    thanosQuerier: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    kubeStateMetrics: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    openshiftStateMetrics: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    telemeterClient: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    monitoringPlugin: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    metricsServer: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
  userWorkload: |
    prometheusOperator: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    prometheus: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    thanosRuler: {tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}
    alertmanager: {enabled: true, tolerations: [{key: dedicated, value: monitoring, effect: NoExecute, tolerationSeconds: 60}]}

# Empty is not the same as absent for every component.
empty-fields:
  platform: |
    enableUserWorkload: true
    prometheusOperator: {nodeSelector: {}, tolerations: []}
    prometheusK8s: {nodeSelector: {}, tolerations: []}
    alertmanagerMain: {nodeSelector: {}, tolerations: []}
    thanosQuerier: {nodeSelector: {}, tolerations: []}
    kubeStateMetrics: {nodeSelector: {}, tolerations: []}
    openshiftStateMetrics: {nodeSelector: {}, tolerations: []}
    telemeterClient: {nodeSelector: {}, tolerations: []}
    monitoringPlugin: {nodeSelector: {}, tolerations: []}
    metricsServer: {nodeSelector: {}, tolerations: []}
  userWorkload: |
    prometheusOperator: {nodeSelector: {}, tolerations: []}
    prometheus: {nodeSelector: {}, tolerations: []}
    thanosRuler: {nodeSelector: {}, tolerations: []}
    alertmanager: {enabled: true, nodeSelector: {}, tolerations: []}

# Shows which block places which workload.
each-its-own:
  platform: |
    enableUserWorkload: true
    prometheusOperator: {nodeSelector: {platform: prometheusOperator}, tolerations: [{key: platform, value: prometheusOperator}]}
    prometheusK8s: {nodeSelector: {platform: prometheusK8s}, tolerations: [{key: platform, value: prometheusK8s}]}
    alertmanagerMain: {nodeSelector: {platform: alertmanagerMain}, tolerations: [{key: platform, value: alertmanagerMain}]}
    thanosQuerier: {nodeSelector: {platform: thanosQuerier}, tolerations: [{key: platform, value: thanosQuerier}]}
    kubeStateMetrics: {nodeSelector: {platform: kubeStateMetrics}, tolerations: [{key: platform, value: kubeStateMetrics}]}
    openshiftStateMetrics: {nodeSelector: {platform: openshiftStateMetrics}, tolerations: [{key: platform, value: openshiftStateMetrics}]}
    telemeterClient: {nodeSelector: {platform: telemeterClient}, tolerations: [{key: platform, value: telemeterClient}]}
    monitoringPlugin: {nodeSelector: {platform: monitoringPlugin}, tolerations: [{key: platform, value: monitoringPlugin}]}
    metricsServer: {nodeSelector: {platform: metricsServer}, tolerations: [{key: platform, value: metricsServer}]}
  userWorkload: |
    prometheusOperator: {nodeSelector: {user: prometheusOperator}, tolerations: [{key: user, value: prometheusOperator}]}
    prometheus: {nodeSelector: {user: prometheus}, tolerations: [{key: user, value: prometheus}]}
    thanosRuler: {nodeSelector: {user: thanosRuler}, tolerations: [{key: user, value: thanosRuler}]}
    alertmanager: {enabled: true, nodeSelector: {user: alertmanager}, tolerations: [{key: user, value: alertmanager}]}

# Components that are off have no workload, wherever they are placed.
switched-off:
  platform: |
    alertmanagerMain: {enabled: false, nodeSelector: {node-role.kubernetes.io/infra: ""}}
    telemeterClient: {enabled: false}
    k8sPrometheusAdapter: {nodeSelector: {node-role.kubernetes.io/infra: ""}}
  userWorkload: |
    prometheus: {nodeSelector: {node-role.kubernetes.io/infra: ""}}

# Settings in the ClusterMonitoring only.
stanzas:
  clusterMonitoring:
    userDefined: {mode: NamespaceIsolated}
    prometheusConfig:
      retention: {duration: 45d}
      remoteWrite: [{url: "https://metrics.example/write", name: archive}]
      volumeClaimTemplate: {spec: {resources: {requests: {storage: 40Gi}}}}
    alertmanagerConfig:
      deploymentMode: DefaultConfig

# What oc-infra makes of "stanzas".
stanzas-ours:
  clusterMonitoring:
    userDefined: {mode: NamespaceIsolated}
    prometheusConfig:
      retention: {duration: 45d}
      remoteWrite: [{url: "https://metrics.example/write", name: archive}]
      volumeClaimTemplate: {spec: {resources: {requests: {storage: 40Gi}}}}
      nodeSelector: {node-role.kubernetes.io/infra: ""}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
    alertmanagerConfig:
      deploymentMode: CustomConfig
      customConfig:
        nodeSelector: {node-role.kubernetes.io/infra: ""}
        tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
  platform: |
    prometheusOperator: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    thanosQuerier: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    kubeStateMetrics: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    openshiftStateMetrics: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    telemeterClient: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    monitoringPlugin: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    metricsServer: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
  userWorkload: |
    prometheusOperator: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    prometheus: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    thanosRuler: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    alertmanager: {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}

# A block hides a stanza even if it is empty, but not if it is null.
stanzas-hidden:
  clusterMonitoring:
    userDefined: {mode: NamespaceIsolated}
    prometheusConfig:
      retention: {duration: 45d}
      remoteWrite: [{url: "https://metrics.example/write", name: archive}]
      volumeClaimTemplate: {spec: {resources: {requests: {storage: 40Gi}}}}
      nodeSelector: {node-role.kubernetes.io/infra: ""}
    alertmanagerConfig:
      deploymentMode: CustomConfig
      customConfig:
        nodeSelector: {node-role.kubernetes.io/infra: ""}
  platform: |
    enableUserWorkload: false
    prometheusK8s: {}
    alertmanagerMain:

# Shows which stanza places which workload.
stanzas-each-its-own:
  clusterMonitoring:
    prometheusOperatorConfig: {nodeSelector: {stanza: prometheusOperator}}
    prometheusConfig: {nodeSelector: {stanza: prometheus}}
    thanosQuerierConfig: {nodeSelector: {stanza: thanosQuerier}}
    kubeStateMetricsConfig: {nodeSelector: {stanza: kubeStateMetrics}}
    openShiftStateMetricsConfig: {nodeSelector: {stanza: openShiftStateMetrics}}
    telemeterClientConfig: {nodeSelector: {stanza: telemeterClient}}
    monitoringPluginConfig: {nodeSelector: {stanza: monitoringPlugin}}
    metricsServerConfig: {nodeSelector: {stanza: metricsServer}}
    alertmanagerConfig: {deploymentMode: Disabled}
