apiVersion: operator.tekton.dev/v1alpha1
kind: TektonConfig
metadata: {name: config}
spec: {targetNamespace: openshift-pipelines}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-pipelines, name: tekton-pipelines-controller}
