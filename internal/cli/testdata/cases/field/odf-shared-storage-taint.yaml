# Situation: Three nodes with the infra and storage labels and the storage taint run both Data Foundation and the
#   router, which tolerates that taint. The audit counts all three as exempt.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/odf-shared-storage-taint.yaml
# Expected: At most a remark that the nodes are shared with storage. No claim that components are on billable nodes, and
#   no fix that cannot run.
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels:
    kubernetes.io/hostname: infra-0
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node.ocs.openshift.io/storage, value: 'true', effect: NoSchedule}]}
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
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node.ocs.openshift.io/storage, value: 'true', effect: NoSchedule}]}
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
    cluster.ocs.openshift.io/openshift-storage: ""
spec: {taints: [{key: node.ocs.openshift.io/storage, value: 'true', effect: NoSchedule}]}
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
    tolerations: [{key: node.ocs.openshift.io/storage, operator: Exists}]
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
      tolerations: [{key: node.ocs.openshift.io/storage, operator: Exists}]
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
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node.ocs.openshift.io/storage, operator: Exists}]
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
  nodeSelector: {node-role.kubernetes.io/infra: ""}
  tolerations: [{key: node.ocs.openshift.io/storage, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data:
  config.yaml: |
    prometheusOperator: &infra {nodeSelector: {node-role.kubernetes.io/infra: ""}, tolerations: [{key: node.ocs.openshift.io/storage, operator: Exists}]}
    prometheusK8s: *infra
    alertmanagerMain: *infra
    thanosQuerier: *infra
    kubeStateMetrics: *infra
    openshiftStateMetrics: *infra
    telemeterClient: *infra
    monitoringPlugin: *infra
    metricsServer: *infra
---
apiVersion: operator.openshift.io/v1
kind: DNS
metadata: {name: default}
spec: {nodePlacement: {tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}, {key: node.ocs.openshift.io/storage, operator: Exists}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: dns-default, namespace: openshift-dns}
spec:
  selector: {matchLabels: {app: dns-default}}
  template:
    metadata: {labels: {app: dns-default}}
    spec:
      containers: [{name: main, image: registry.example.com/main}]
      tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}, {key: node.ocs.openshift.io/storage, operator: Exists}]
status: {desiredNumberScheduled: 0, updatedNumberScheduled: 0, numberReady: 0, numberAvailable: 0}
