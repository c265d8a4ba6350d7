# The node selector and tolerations that the real operator gave each Deployment, Prometheus, Alertmanager and ThanosRuler,
# for each case in monitoring-placements.yaml. The last three go by the name of their StatefulSet. Releases that agree
# share an entry. These are observations: do not edit them.
repository: https://github.com/openshift/cluster-monitoring-operator
commits:
  "4.18": 6b6b1aa184f384cffc1ff611281c115652ddd734
  "4.22": 5e1f02a520816ad5df396937339da3ec6972d999
  "5.1": f581865b41267ff23bbf1cb30fbdd2e02cecd42f
placements:
  none:
  - releases: ["4.18"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {}
  - releases: ["4.22", "5.1"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {}
  none-hosted:
  - releases: ["4.18"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {}
  - releases: ["4.22", "5.1"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {}
  ours:
  - releases: ["4.18", "4.22", "5.1"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/metrics-server: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/telemeter-client: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/thanos-querier: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
  selectors-only:
  - releases: ["4.18"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/metrics-server: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/telemeter-client: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/thanos-querier: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
  - releases: ["4.22", "5.1"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/metrics-server: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/telemeter-client: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/thanos-querier: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
  tolerations-only:
  - releases: ["4.18", "4.22", "5.1"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {tolerations: [{effect: NoExecute, key: dedicated, tolerationSeconds: 60, value: monitoring}]}
  empty-fields:
  - releases: ["4.18"]
    workloads:
      openshift-monitoring/alertmanager-main: {}
      openshift-monitoring/kube-state-metrics: {}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/monitoring-plugin: {}
      openshift-monitoring/openshift-state-metrics: {}
      openshift-monitoring/prometheus-k8s: {}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {}
      openshift-user-workload-monitoring/alertmanager-user-workload: {}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {}
  - releases: ["4.22", "5.1"]
    workloads:
      openshift-monitoring/alertmanager-main: {}
      openshift-monitoring/kube-state-metrics: {}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {}
      openshift-monitoring/openshift-state-metrics: {}
      openshift-monitoring/prometheus-k8s: {}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {}
      openshift-user-workload-monitoring/alertmanager-user-workload: {}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {}
  each-its-own:
  - releases: ["4.18", "4.22", "5.1"]
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {platform: alertmanagerMain}, tolerations: [{key: platform, value: alertmanagerMain}]}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {platform: kubeStateMetrics}, tolerations: [{key: platform, value: kubeStateMetrics}]}
      openshift-monitoring/metrics-server: {nodeSelector: {platform: metricsServer}, tolerations: [{key: platform, value: metricsServer}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {platform: monitoringPlugin}, tolerations: [{key: platform, value: monitoringPlugin}]}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {platform: openshiftStateMetrics}, tolerations: [{key: platform, value: openshiftStateMetrics}]}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {platform: prometheusK8s}, tolerations: [{key: platform, value: prometheusK8s}]}
      openshift-monitoring/prometheus-operator: {nodeSelector: {platform: prometheusOperator}, tolerations: [{key: platform, value: prometheusOperator}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {nodeSelector: {platform: prometheusOperator}, tolerations: [{key: platform, value: prometheusOperator}]}
      openshift-monitoring/telemeter-client: {nodeSelector: {platform: telemeterClient}, tolerations: [{key: platform, value: telemeterClient}]}
      openshift-monitoring/thanos-querier: {nodeSelector: {platform: thanosQuerier}, tolerations: [{key: platform, value: thanosQuerier}]}
      openshift-user-workload-monitoring/alertmanager-user-workload: {nodeSelector: {user: alertmanager}, tolerations: [{key: user, value: alertmanager}]}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {user: prometheusOperator}, tolerations: [{key: user, value: prometheusOperator}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {user: prometheus}, tolerations: [{key: user, value: prometheus}]}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {nodeSelector: {user: thanosRuler}, tolerations: [{key: user, value: thanosRuler}]}
  switched-off:
  - releases: ["4.18"]
    workloads:
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
  - releases: ["4.22", "5.1"]
    workloads:
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
  stanzas:
  - releases: ["5.1"]
    prometheus: {remoteWrites: 1, retention: 45d, volume: true}
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {}
  stanzas-ours:
  - releases: ["5.1"]
    prometheus: {remoteWrites: 1, retention: 45d, volume: true}
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/metrics-server: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/telemeter-client: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-monitoring/thanos-querier: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-operator: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-user-workload-monitoring/prometheus-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
      openshift-user-workload-monitoring/thanos-ruler-user-workload: {nodeSelector: {node-role.kubernetes.io/infra: ''}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
  stanzas-hidden:
  - releases: ["5.1"]
    prometheus: {remoteWrites: 0, retention: 15d, volume: false}
    workloads:
      openshift-monitoring/alertmanager-main: {nodeSelector: {node-role.kubernetes.io/infra: ''}}
      openshift-monitoring/kube-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/metrics-server: {nodeSelector: {kubernetes.io/os: linux}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {}
      openshift-monitoring/telemeter-client: {nodeSelector: {kubernetes.io/os: linux}}
      openshift-monitoring/thanos-querier: {nodeSelector: {kubernetes.io/os: linux}}
  stanzas-each-its-own:
  - releases: ["5.1"]
    prometheus: {remoteWrites: 0, retention: 15d, volume: false}
    workloads:
      openshift-monitoring/kube-state-metrics: {nodeSelector: {stanza: kubeStateMetrics}}
      openshift-monitoring/metrics-server: {nodeSelector: {stanza: metricsServer}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master}]}
      openshift-monitoring/monitoring-plugin: {nodeSelector: {stanza: monitoringPlugin}}
      openshift-monitoring/openshift-state-metrics: {nodeSelector: {stanza: openShiftStateMetrics}}
      openshift-monitoring/prometheus-k8s: {nodeSelector: {stanza: prometheus}}
      openshift-monitoring/prometheus-operator: {nodeSelector: {stanza: prometheusOperator}, tolerations: [{effect: NoSchedule, key: node-role.kubernetes.io/master, operator: Exists}]}
      openshift-monitoring/prometheus-operator-admission-webhook: {nodeSelector: {stanza: prometheusOperator}}
      openshift-monitoring/telemeter-client: {nodeSelector: {stanza: telemeterClient}}
      openshift-monitoring/thanos-querier: {nodeSelector: {stanza: thanosQuerier}}
