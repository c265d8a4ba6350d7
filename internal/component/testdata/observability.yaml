apiVersion: monitoring.rhobs/v1alpha1
kind: MonitoringStack
metadata: {namespace: team, name: metrics}
spec: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: team, name: prometheus-metrics}
---
# The label olm.owner gives the operator's version.
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: operators
  name: observability-operator
  labels: {olm.owner: cluster-observability-operator.v1.2.0}
