apiVersion: observability.open-cluster-management.io/v1beta2
kind: MultiClusterObservability
metadata: {name: observability}
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: open-cluster-management-observability, name: observability-grafana}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: open-cluster-management-observability, name: observability-thanos-store-shard-0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: open-cluster-management-observability, name: metrics-collector-deployment}
---
# The operator does not manage this Deployment, so it must not be waited for.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: open-cluster-management-observability, name: minio}
