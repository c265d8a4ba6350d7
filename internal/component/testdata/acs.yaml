apiVersion: platform.stackrox.io/v1alpha1
kind: Central
metadata: {namespace: stackrox, name: stackrox-central-services}
spec: {}
---
apiVersion: platform.stackrox.io/v1alpha1
kind: SecuredCluster
metadata: {namespace: stackrox, name: stackrox-secured-cluster-services}
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: stackrox, name: central}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: stackrox, name: central-db}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: stackrox
  name: scanner
  ownerReferences: [{apiVersion: platform.stackrox.io/v1alpha1, kind: Central, name: stackrox-central-services}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: stackrox, name: sensor}
