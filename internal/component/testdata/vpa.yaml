apiVersion: autoscaling.openshift.io/v1
kind: VerticalPodAutoscalerController
metadata: {namespace: openshift-vertical-pod-autoscaler, name: default}
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-vertical-pod-autoscaler, name: vpa-updater-default}
