# Situation: The infra nodes are on another subnet than the API address, and the platform has labelled them
#   node.openshift.io/remote-worker. The ingress operator keeps routers off such nodes by an affinity that its owner
#   cannot change.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/remote-worker-label.yaml
# Expected: Blocked, with a finding that names the label.
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', node-role.kubernetes.io/infra: '',
    node.openshift.io/remote-worker: ''}
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-1
  labels: {kubernetes.io/hostname: infra-1, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', node-role.kubernetes.io/infra: '',
    node.openshift.io/remote-worker: ''}
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', node-role.kubernetes.io/infra: '',
    node.openshift.io/remote-worker: ''}
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: default, namespace: openshift-ingress-operator}
spec: {replicas: 2}
status:
  endpointPublishingStrategy: {type: LoadBalancerService}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: router-default, namespace: openshift-ingress}
spec:
  replicas: 2
  selector:
    matchLabels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}
  template:
    metadata:
      labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: node.openshift.io/remote-worker
                operator: NotIn
                values: ['']
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-0
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}
spec:
  nodeName: worker-0
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: node.openshift.io/remote-worker
            operator: NotIn
            values: ['']
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-1
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}
spec:
  nodeName: worker-1
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: node.openshift.io/remote-worker
            operator: NotIn
            values: ['']
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
