# Situation: Every part of monitoring is pinned but the telemeter client, which is switched off and has no pod. The
#   audit finds no fault.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/done-cluster-disabled-part.yaml
# Expected: Nothing to do.
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data:
  config.yaml: |
    prometheusOperator: &infra {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
    prometheusK8s: *infra
    alertmanagerMain: *infra
    thanosQuerier: *infra
    kubeStateMetrics: *infra
    openshiftStateMetrics: *infra
    monitoringPlugin: *infra
    metricsServer: *infra
    telemeterClient: {enabled: false}
