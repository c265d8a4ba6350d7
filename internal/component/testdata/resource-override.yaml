apiVersion: operator.autoscaling.openshift.io/v1
kind: ClusterResourceOverride
metadata: {name: cluster}
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: clusterresourceoverride-operator, name: clusterresourceoverride}
