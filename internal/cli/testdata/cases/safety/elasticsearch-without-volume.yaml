# Situation: Logging 5 with `storage: {}` and ZeroRedundancy, so Elasticsearch keeps the only copy of every log in an
#   emptyDir. Logging moves by default.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/elasticsearch-without-volume.yaml
# Expected: A risk or a warning that the move discards the logs, as there is for the registry and for Prometheus.
apiVersion: logging.openshift.io/v1
kind: ClusterLogging
metadata: {name: instance, namespace: openshift-logging}
spec:
  managementState: Managed
  logStore:
    type: elasticsearch
    elasticsearch:
      nodeCount: 1
      redundancyPolicy: ZeroRedundancy
      storage: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: elasticsearch-cdm-x1-1
  namespace: openshift-logging
  labels: {component: elasticsearch}
spec:
  replicas: 1
  selector:
    matchLabels: {app: elasticsearch-cdm-x1-1}
  template:
    metadata:
      labels: {app: elasticsearch-cdm-x1-1, component: elasticsearch}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/shop/app:1'}
      volumes:
      - name: elasticsearch-storage
        emptyDir: {}
---
apiVersion: v1
kind: Pod
metadata:
  name: elasticsearch-cdm-x1-1-0
  namespace: openshift-logging
  labels: {app: elasticsearch-cdm-x1-1, component: elasticsearch, pod-template-hash: 7c9f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: elasticsearch-cdm-x1-1-7c9f, controller: true}
spec:
  nodeName: worker-1
  containers:
  - {name: main, image: 'registry.example.com/shop/app:1'}
  volumes:
  - name: elasticsearch-storage
    emptyDir: {}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
