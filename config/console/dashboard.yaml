# The console shows this under Observe > Dashboards. It reads Grafana's JSON, but draws only the older types of panel, such as
# singlestat and graph. The gauges are read with max, because two pods report them during a rollout.
apiVersion: v1
kind: ConfigMap
metadata:
  name: oc-infra-dashboard
  namespace: openshift-config-managed
  labels:
    console.openshift.io/dashboard: "true"
data:
  oc-infra.json: |
    {
      "title": "Infra nodes",
      "tags": ["oc-infra"],
      "templating": {"list": []},
      "rows": [
        {
          "title": "Summary", "showTitle": true,
          "panels": [
            {"id": 1, "title": "Billable nodes", "type": "singlestat", "span": 3, "targets": [
              {"refId": "A", "expr": "max(oc_infra_billable_nodes)"}
            ]},
            {"id": 2, "title": "Billable core-pairs", "type": "singlestat", "span": 3, "targets": [
              {"refId": "A", "expr": "max(oc_infra_billable_core_pairs)"}
            ]},
            {"id": 3, "title": "Nodes that may be billable", "type": "singlestat", "span": 3, "targets": [
              {"refId": "A", "expr": "max(oc_infra_unknown_nodes)"}
            ]},
            {"id": 4, "title": "Pending steps", "type": "singlestat", "span": 3, "targets": [
              {"refId": "A", "expr": "max(oc_infra_pending_steps)"}
            ]}
          ]
        },
        {
          "title": "Placement", "showTitle": true,
          "panels": [
            {"id": 5, "title": "Nodes of each pool", "type": "graph", "span": 6, "legend": {"show": true}, "targets": [
              {"refId": "A", "expr": "max by (pool) (oc_infra_pool_ready_nodes)", "legendFormat": "{{pool}}: Ready"},
              {"refId": "B", "expr": "max by (pool) (oc_infra_pool_wanted_nodes)", "legendFormat": "{{pool}}: desired"}
            ]},
            {"id": 6, "title": "Pods that are not on infra nodes", "type": "graph", "span": 6, "legend": {"show": true}, "targets": [
              {"refId": "A", "expr": "max by (component) (oc_infra_component_pods - oc_infra_component_pods_on_infra)", "legendFormat": "{{component}}"}
            ]}
          ]
        },
        {
          "title": "Audit", "showTitle": true,
          "panels": [
            {"id": 7, "title": "Findings", "type": "graph", "span": 6, "legend": {"show": true}, "targets": [
              {"refId": "A", "expr": "max by (rule, severity) (oc_infra_findings)", "legendFormat": "{{rule}} ({{severity}})"}
            ]},
            {"id": 8, "title": "Rules that could not be checked", "type": "graph", "span": 6, "legend": {"show": true}, "targets": [
              {"refId": "A", "expr": "max by (rule) (oc_infra_unchecked)", "legendFormat": "{{rule}}"}
            ]}
          ]
        },
        {
          "title": "Operator", "showTitle": true,
          "panels": [
            {"id": 9, "title": "Conditions of the InfraLayout", "type": "graph", "span": 6, "legend": {"show": true}, "targets": [
              {"refId": "A", "expr": "max by (type) (oc_infra_condition)", "legendFormat": "{{type}}"}
            ]},
            {"id": 10, "title": "Changes in the last hour", "type": "graph", "span": 6, "legend": {"show": true}, "targets": [
              {"refId": "A", "expr": "sum by (action) (increase(oc_infra_writes_total[1h]))", "legendFormat": "{{action}}"}
            ]}
          ]
        }
      ]
    }
