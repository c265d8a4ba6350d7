apiVersion: kiali.io/v1alpha1
kind: Kiali
metadata: {namespace: istio-system, name: kiali}
spec: {deployment: {namespace: console, instance_name: mesh-console}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: console, name: mesh-console}
