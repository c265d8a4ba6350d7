# Situation: Logging 5 keeps its logs in an Elasticsearch that was given no storage, so its data is in an emptyDir.
#   Logging moves by default.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/elasticsearch-without-storage.yaml
# Expected: A finding that the move deletes the stored logs, or the store is left where it is.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-logging}
---
apiVersion: logging.openshift.io/v1
kind: ClusterLogging
metadata: {name: instance, namespace: openshift-logging}
spec:
  managementState: Managed
  logStore: {type: elasticsearch, elasticsearch: {nodeCount: 1, redundancyPolicy: ZeroRedundancy, storage: {}}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: elasticsearch-cdm-x7k2p9ab-1
  namespace: openshift-logging
  labels: {component: elasticsearch, cluster-name: elasticsearch}
spec:
  replicas: 1
  selector: {matchLabels: {component: elasticsearch, cluster-name: elasticsearch}}
  template:
    metadata: {labels: {component: elasticsearch, cluster-name: elasticsearch}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
      volumes: [{name: elasticsearch-storage, emptyDir: {}}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: elasticsearch-cdm-x7k2p9ab-1-5d8f-0
  namespace: openshift-logging
  labels: {component: elasticsearch, cluster-name: elasticsearch, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: elasticsearch-cdm-x7k2p9ab-1-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
  volumes: [{name: elasticsearch-storage, emptyDir: {}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
