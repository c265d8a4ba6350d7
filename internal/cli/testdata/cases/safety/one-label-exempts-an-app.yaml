# Situation: An application in namespace shop has the label app.kubernetes.io/part-of: argocd, copied with a template.
#   The cluster has no GitOps operator and no ArgoCD.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/one-label-exempts-an-app.yaml
# Expected: app-on-infra, at least as a warning to judge. A label that any tenant can set is weak evidence when the
#   product is not installed.
apiVersion: apps/v1
kind: Deployment
metadata: {name: payments, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments, app.kubernetes.io/part-of: argocd}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/shop/payments:1'}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
---
apiVersion: v1
kind: Pod
metadata:
  name: payments-0
  namespace: shop
  labels: {app: payments, app.kubernetes.io/part-of: argocd, pod-template-hash: 7c9f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: payments-7c9f, controller: true}
spec:
  nodeName: infra-0
  containers:
  - {name: main, image: 'registry.example.com/shop/payments:1'}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
