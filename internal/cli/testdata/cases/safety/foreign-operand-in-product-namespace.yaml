# Situation: A database that a third party's operator runs for the shop sits in openshift-logging, on infra-0. Its owner
#   is of no product that the terms name.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/foreign-operand-in-product-namespace.yaml
# Expected: app-on-infra, at least as a warning to judge, and infra-0 is not "exempt".
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: orders-db
  namespace: openshift-logging
  ownerReferences:
  - {apiVersion: db.example.com/v1, kind: PostgresCluster, name: orders-db, controller: true, uid: 1b0c}
spec:
  replicas: 1
  selector:
    matchLabels: {app: orders-db}
  template:
    metadata:
      labels: {app: orders-db}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/shop/postgres:16'}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
---
apiVersion: v1
kind: Pod
metadata:
  name: orders-db-0
  namespace: openshift-logging
  labels: {app: orders-db}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: orders-db, controller: true}
spec:
  nodeName: infra-0
  containers:
  - {name: main, image: 'registry.example.com/shop/postgres:16'}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
