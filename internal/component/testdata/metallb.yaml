apiVersion: metallb.io/v1beta1
kind: MetalLB
metadata: {namespace: metallb-system, name: metallb}
spec: {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: metallb-system, name: speaker}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: metallb-system, name: controller}
