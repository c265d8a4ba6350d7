# Situation: oc-infra labelled two existing nodes and moved the router to them. The user who now reverts may not list
#   IngressControllers. The router's Deployment and pods are visible, and select the infra label. This file is a whole
#   cluster, because an overlay cannot hide what another input has seen.
# Run: oc-infra revert --all --dry-run --from testdata/cases/safety/revert-under-unread-router.yaml
# Expected: The revert is blocked, or leaves the infra label on the nodes, while the router cannot be restored.
apiVersion: infranodes.dev/v1alpha1
kind: ClusterSnapshot
formatVersion: 1
capturedAt: '2026-12-01T09:00:00Z'
seen:
- {resource: '*'}
- {resource: ingresscontrollers.operator.openshift.io, reason: listing ingresscontrollers is forbidden}
---
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata: {name: version}
status: {desired: {version: 4.20.4}, history: [{state: Completed, version: 4.20.4}]}
---
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
status: {infrastructureName: shop-7kq2m, controlPlaneTopology: HighlyAvailable, infrastructureTopology: HighlyAvailable, platformStatus: {type: None}}
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-ingress, annotations: {openshift.io/node-selector: ""}}
---
apiVersion: v1
kind: Node
metadata: {name: worker-0, labels: {kubernetes.io/hostname: worker-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
status: {allocatable: {cpu: '8', memory: 32Gi, pods: '250'}, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
  annotations:
    infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"infra","purpose":"Infra","nodes":{"names":["infra-0","infra-1"]},"taints":[{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}],"workerRole":"Keep"}],"isolation":"Taint"}}'
    infranodes.dev/undo: >-
      {"version":1,"fields":[
      {"path":["metadata","labels","node-role.kubernetes.io/infra"],"owner":"pool/infra","applied":""},
      {"path":["spec","taints"],"taint":"node-role.kubernetes.io/infra:NoSchedule","owner":"pool/infra","applied":{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}}]}
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status: {allocatable: {cpu: '8', memory: 32Gi, pods: '250'}, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-0
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}]
spec:
  nodeName: infra-0
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Node
metadata: {name: worker-1, labels: {kubernetes.io/hostname: worker-1, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
status: {allocatable: {cpu: '8', memory: 32Gi, pods: '250'}, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-1
  labels: {kubernetes.io/hostname: infra-1, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
  annotations:
    infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"infra","purpose":"Infra","nodes":{"names":["infra-0","infra-1"]},"taints":[{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}],"workerRole":"Keep"}],"isolation":"Taint"}}'
    infranodes.dev/undo: >-
      {"version":1,"fields":[
      {"path":["metadata","labels","node-role.kubernetes.io/infra"],"owner":"pool/infra","applied":""},
      {"path":["spec","taints"],"taint":"node-role.kubernetes.io/infra:NoSchedule","owner":"pool/infra","applied":{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}}]}
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status: {allocatable: {cpu: '8', memory: 32Gi, pods: '250'}, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-1
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}]
spec:
  nodeName: infra-1
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: router-default, namespace: openshift-ingress}
spec:
  replicas: 2
  selector: {matchLabels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}}
  template:
    metadata: {labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}}
    spec:
      containers: [{name: main, image: registry.example.com/main}]
      nodeSelector: {node-role.kubernetes.io/infra: ""}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
