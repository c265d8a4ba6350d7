# The manual applies objects of these kinds. The lab serves a kind, without a schema, if its input has an object of it.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: example, namespace: default}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: example, namespace: default}
---
apiVersion: v1
kind: Namespace
metadata: {name: open-cluster-management-global-set}
---
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {name: example, namespace: default}
---
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata: {name: example, namespace: default}
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: example, namespace: default}
