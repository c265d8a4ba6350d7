# Situation: An export of only nodes and pods. An operator's controller runs on an infra node, and its pod has the
#   annotations that OLM gives it. With its Deployment in the input, it is classed as an agent.
# Run: oc-infra audit --from testdata/cases/field/operator-pod-without-deployment.yaml
# Expected: The pod is an agent, or at worst unknown. The node is not billable.
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata: {name: worker-0, labels: {kubernetes.io/hostname: worker-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Pod
metadata:
  name: widget-controller-manager-5d8f-0
  namespace: widget-operator
  labels: {app: widget-controller-manager, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: widget-controller-manager-5d8f, controller: true}]
  annotations: {olm.operatorGroup: widget-operator, olm.operatorNamespace: widget-operator, olm.targetNamespaces: ""}
spec:
  nodeName: infra-0
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
