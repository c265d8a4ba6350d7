# Situation: oc-infra moved Prometheus. Someone then broke the monitoring config with an unclosed bracket.
# Run: oc-infra revert --only monitoring --force --dry-run --from ../../examples/cluster --from testdata/cases/safety/force-revert-loses-record.yaml
# Expected: The undo record stays for as long as the placement is not restored, and the command does not report success.
#   --force is documented to override only pods that will not schedule.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-monitoring-config
  namespace: openshift-monitoring
  annotations:
    infranodes.dev/undo: >-
      {"version":1,"fields":[
      {"path":["data","config.yaml"],"inner":["prometheusK8s","nodeSelector"],"owner":"monitoring/platform","original":{"team":"sre"},"applied":{"node-role.kubernetes.io/infra":""}},
      {"path":["data","config.yaml"],"inner":["prometheusK8s","tolerations"],"owner":"monitoring/platform","applied":[{"key":"node-role.kubernetes.io/infra","operator":"Exists"}]}]}
data:
  config.yaml: |
    prometheusK8s:
      nodeSelector:
        node-role.kubernetes.io/infra: ""
      tolerations:
      - key: node-role.kubernetes.io/infra
        operator: Exists
      externalLabels: {site: shop
