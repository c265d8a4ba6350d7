apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: oc-infra
  namespace: oc-infra
spec:
  groups:
  - name: oc-infra
    rules:
    - alert: ApplicationOnInfraNode
      expr: max by (namespace) (oc_infra_findings{rule="app-on-infra", severity="error"}) > 0
      for: 10m
      labels:
        severity: warning
      annotations:
        summary: An application runs on an infra node.
        description: 'Application workloads on infra nodes: {{ $value }}. Those nodes need a subscription. "oc infra audit" names them.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#applicationoninfranode
    - alert: InfraComponentMisplaced
      expr: max by (namespace) (oc_infra_findings{rule="component-off-infra", severity="warning"}) > 0
      for: 1h
      labels:
        severity: warning
      annotations:
        summary: A component is not on the infra nodes.
        description: 'Components that are not pinned to infra nodes, or run elsewhere: {{ $value }}. "oc infra status" names them.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#infracomponentmisplaced
    - alert: InfraNodeUnhealthy
      expr: max by (namespace, object) (oc_infra_health_finding{rule="infra-node-unhealthy", severity="warning"}) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: An infra node is not Ready, under pressure or cordoned, or its Machine has failed.
        description: '{{ $labels.object }} is out of service or under pressure. "oc infra status" says why.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#infranodeunhealthy
    - alert: InfraComponentUnavailable
      expr: max by (namespace, object) (oc_infra_health_finding{rule="component-unavailable", severity="warning"}) > 0
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: A component has fewer Ready pods than desired.
        description: '{{ $labels.object }} has too few Ready pods. "oc infra status" says why.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#infracomponentunavailable
    - alert: InfraReplicasShareNode
      expr: max by (namespace, object) (oc_infra_health_finding{rule="replicas-share-node", severity="warning"}) > 0
      for: 1h
      labels:
        severity: warning
      annotations:
        summary: All replicas of a component run on one node.
        description: 'Losing one node would stop {{ $labels.object }}. "oc infra audit" says how to spread it.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#infrareplicassharenode
    - alert: InfraMachineConfigPoolUnhealthy
      expr: max by (namespace, object) (oc_infra_health_finding{rule="machine-config-pool-unhealthy", severity="warning"}) > 0
      for: 1h
      labels:
        severity: warning
      annotations:
        summary: A MachineConfigPool of infra nodes is degraded or paused.
        description: 'The nodes of {{ $labels.object }} do not receive configuration changes or upgrades. "oc infra status" says why.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#inframachineconfigpoolunhealthy
    - alert: InfraLoadBalancerNoBackend
      expr: max by (namespace, object) (oc_infra_health_finding{rule="load-balancer-no-backend", severity="error"}) > 0
      for: 5m
      labels:
        severity: critical
      annotations:
        summary: A router's load balancer has no backend.
        description: 'The nodes of {{ $labels.object }} are excluded from load balancers, so its routes are unreachable.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#infraloadbalancernobackend
    - alert: InfraLayoutBlocked
      expr: max by (namespace) (oc_infra_condition{type="Blocked"}) == 1
      for: 15m
      labels:
        severity: warning
      annotations:
        summary: The operator cannot apply the InfraLayout until an administrator acts.
        description: 'Drift is not being repaired. "oc get infralayout -o wide" says why.'
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#infralayoutblocked
    - alert: InfraOperatorDown
      expr: absent(up{job="oc-infra-metrics", namespace="oc-infra"} == 1)
      for: 15m
      labels:
        namespace: oc-infra
        severity: warning
      annotations:
        summary: The oc-infra operator cannot be scraped.
        description: Drift may go unrepaired, and the operator's other alerts cannot fire.
        runbook_url: https://github.com/infranodes/oc-infra/blob/main/docs/runbooks.md#infraoperatordown
