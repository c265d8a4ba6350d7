# Situation: An Argo CD Application names no namespace, so the shop's payment service lands in openshift-gitops, and
#   runs on infra-0. Its image is pinned by digest.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/app-by-digest-in-product-namespace.yaml
# Expected: app-on-infra, as an error or as a warning to judge. With a tag in place of the digest it is an error.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
  namespace: openshift-gitops
  annotations: {argocd.argoproj.io/tracking-id: 'payments:apps/Deployment:openshift-gitops/payments'}
spec:
  replicas: 1
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/shop/payments@sha256:4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f'}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
---
apiVersion: v1
kind: Pod
metadata:
  name: payments-0
  namespace: openshift-gitops
  labels: {app: payments, pod-template-hash: 7c9f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: payments-7c9f, controller: true}
spec:
  nodeName: infra-0
  containers:
  - {name: main, image: 'registry.example.com/shop/payments@sha256:4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f4f'}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
