# Situation: On ROSA, the customer has a second IngressController, which is meant to run on workers as well as on infra
#   nodes. The customer owns it.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/rosa-own-router.yaml
# Expected: No warning that sends the customer to Red Hat support about their own router.
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
status:
  infrastructureName: shop-7kq2m
  apiServerURL: https://api.shop.example.com:6443
  controlPlaneTopology: HighlyAvailable
  infrastructureTopology: HighlyAvailable
  platformStatus:
    type: AWS
    aws:
      region: us-east-1
      resourceTags:
      - {key: red-hat-managed, value: 'true'}
      - {key: red-hat-clustertype, value: rosa}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: custom, namespace: openshift-ingress-operator}
spec:
  replicas: 2
  nodePlacement:
    tolerations:
    - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  endpointPublishingStrategy: {type: LoadBalancerService}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: router-custom, namespace: openshift-ingress}
spec:
  replicas: 2
  selector:
    matchLabels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: custom}
  template:
    metadata:
      labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: custom}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      nodeSelector: {node-role.kubernetes.io/worker: ''}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 0, maxUnavailable: 50%}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-custom-5d8f-0
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: custom, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: router-custom-5d8f, controller: true}
spec:
  nodeName: worker-0
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {node-role.kubernetes.io/worker: ''}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-custom-5d8f-1
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: custom, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: router-custom-5d8f, controller: true}
spec:
  nodeName: infra-2
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {node-role.kubernetes.io/worker: ''}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
