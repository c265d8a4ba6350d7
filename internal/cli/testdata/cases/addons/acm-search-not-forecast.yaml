# Situation: A hub copies its selector to the Search object, so Search's pods move with it. They lack the hub's
#   installer labels. Here search-postgres asks for 40Gi, which only worker-0 has.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/acm-search-not-forecast.yaml -f testdata/cases/addons/acm-search-not-forecast.layout.yaml
# Expected: search-postgres is in the forecast, and the plan is blocked because it fits on no infra node.
apiVersion: v1
kind: Namespace
metadata: {name: open-cluster-management}
---
apiVersion: v1
kind: Node
metadata: {name: worker-0, labels: {kubernetes.io/hostname: worker-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
status:
  capacity: {cpu: '8', memory: 64Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 64Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: operator.open-cluster-management.io/v1
kind: MultiClusterHub
metadata: {name: multiclusterhub, namespace: open-cluster-management}
spec: {}
---
apiVersion: search.open-cluster-management.io/v1alpha1
kind: Search
metadata: {name: search-v2-operator, namespace: open-cluster-management}
spec: {tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists, effect: NoSchedule}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search-v2-operator-controller-manager
  namespace: open-cluster-management
  labels: {app: search-v2-operator-controller-manager, installer.name: multiclusterhub, installer.namespace: open-cluster-management}
spec:
  replicas: 1
  selector: {matchLabels: {app: search-v2-operator-controller-manager}}
  template:
    metadata: {labels: {app: search-v2-operator-controller-manager}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: search-v2-operator-controller-manager-5d8f-0
  namespace: open-cluster-management
  labels: {app: search-v2-operator-controller-manager, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-v2-operator-controller-manager-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search-postgres
  namespace: open-cluster-management
  labels: {app: search, component: search-v2-operator, name: search-postgres}
  ownerReferences: [{apiVersion: search.open-cluster-management.io/v1alpha1, kind: Search, name: search-v2-operator, controller: true}]
spec:
  replicas: 1
  selector: {matchLabels: {app: search, component: search-v2-operator, name: search-postgres}}
  template:
    metadata: {labels: {app: search, component: search-v2-operator, name: search-postgres}}
    spec:
      containers: [{name: main, image: "registry.example.com/main", resources: {requests: {memory: 40Gi}}}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: search-postgres-5d8f-0
  namespace: open-cluster-management
  labels: {app: search, component: search-v2-operator, name: search-postgres, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: search-postgres-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main", resources: {requests: {memory: 40Gi}}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
