# Situation: The three control-plane nodes keep their taint and also have the infra label. The router runs on them. The
#   audit counts them as exempt. (infra-0 to infra-2 are plain workers here.)
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/masters-as-infra-billed.yaml
# Expected: It says that the infra role is on control-plane nodes. No claim that components are on billable nodes.
apiVersion: v1
kind: Node
metadata:
  name: master-0
  labels: {kubernetes.io/hostname: master-0, kubernetes.io/os: linux, node-role.kubernetes.io/master: "", node-role.kubernetes.io/infra: ""}
spec: {taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: master-1
  labels: {kubernetes.io/hostname: master-1, kubernetes.io/os: linux, node-role.kubernetes.io/master: "", node-role.kubernetes.io/infra: ""}
spec: {taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata:
  name: master-2
  labels: {kubernetes.io/hostname: master-2, kubernetes.io/os: linux, node-role.kubernetes.io/master: "", node-role.kubernetes.io/infra: ""}
spec: {taints: [{key: node-role.kubernetes.io/master, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata: {name: infra-0, labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata: {name: infra-1, labels: {kubernetes.io/hostname: infra-1, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata: {name: infra-2, labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}}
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
  nodePlacement:
    nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}
    tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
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
      nodeSelector: {node-role.kubernetes.io/infra: ""}
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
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
  nodeName: master-0
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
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
  nodeName: master-1
  containers: [{name: main, image: registry.example.com/main}]
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data:
  config.yaml: |
    prometheusOperator: &infra {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]}
    prometheusK8s: *infra
    alertmanagerMain: *infra
    thanosQuerier: *infra
    kubeStateMetrics: *infra
    openshiftStateMetrics: *infra
    telemeterClient: *infra
    monitoringPlugin: *infra
    metricsServer: *infra
