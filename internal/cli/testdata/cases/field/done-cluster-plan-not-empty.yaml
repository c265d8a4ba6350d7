# Situation: The router is pinned by a label of the owner's own, which only the infra nodes have. The audit finds no
#   fault.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/done-cluster-plan-not-empty.yaml
# Expected: Nothing to do. docs/existing-nodes.md says "If all is well already, the plan is empty".
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels:
    kubernetes.io/hostname: infra-0
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    example.com/role: edge
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: infra-1
  labels:
    kubernetes.io/hostname: infra-1
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    example.com/role: edge
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels:
    kubernetes.io/hostname: infra-2
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    example.com/role: edge
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: default, namespace: openshift-ingress-operator}
spec:
  replicas: 2
  nodePlacement: {nodeSelector: {matchLabels: {example.com/role: edge}}, tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]}
status: {endpointPublishingStrategy: {type: LoadBalancerService}}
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
      nodeSelector: {example.com/role: edge}
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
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
  nodeSelector: {example.com/role: edge}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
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
  nodeSelector: {example.com/role: edge}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
