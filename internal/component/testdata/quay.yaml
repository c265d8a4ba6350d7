apiVersion: v1
kind: Namespace
metadata: {name: quay}
---
apiVersion: quay.redhat.com/v1
kind: QuayRegistry
metadata: {namespace: quay, name: main}
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: quay
  name: main-quay-app
  labels: {quay-operator/quayregistry: main}
