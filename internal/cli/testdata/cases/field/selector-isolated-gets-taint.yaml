# Situation: The infra nodes have their own MachineConfigPool, no worker role and no taint. The default node selector
#   asks for the worker role, so they are isolated, and the audit finds no fault.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/selector-isolated-gets-taint.yaml
# Expected: No taint. docs/existing-nodes.md says that they get the default taint only "if nothing isolates them".
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {mastersSchedulable: false, defaultNodeSelector: node-role.kubernetes.io/worker=}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata: {name: infra, labels: {pools.operator.machineconfiguration.openshift.io/infra: ""}}
spec:
  nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}
  machineConfigSelector: {matchExpressions: [{key: machineconfiguration.openshift.io/role, operator: In, values: [worker, infra]}]}
  configuration: {name: rendered-infra-bbbb}
status: {configuration: {name: rendered-infra-bbbb}, conditions: [{type: Updated, status: 'True'}]}
---
apiVersion: v1
kind: Node
metadata: {name: infra-0, labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/infra: ""}}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata: {name: infra-1, labels: {kubernetes.io/hostname: infra-1, kubernetes.io/os: linux, node-role.kubernetes.io/infra: ""}}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Node
metadata: {name: infra-2, labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/infra: ""}}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: default, namespace: openshift-ingress-operator}
spec: {replicas: 2, nodePlacement: {nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}}}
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
    spec: {containers: [{name: main, image: registry.example.com/main}], nodeSelector: {node-role.kubernetes.io/infra: ""}}
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-0
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}]
spec: {nodeName: infra-0, containers: [{name: main, image: registry.example.com/main}], nodeSelector: {node-role.kubernetes.io/infra: ""}}
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-default-5d8f-1
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: router-default-5d8f, controller: true}]
spec: {nodeName: infra-1, containers: [{name: main, image: registry.example.com/main}], nodeSelector: {node-role.kubernetes.io/infra: ""}}
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data:
  config.yaml: |
    prometheusOperator: &infra {nodeSelector: {node-role.kubernetes.io/infra: ""}}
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
spec: {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: dns-default, namespace: openshift-dns}
spec:
  selector: {matchLabels: {app: dns-default}}
  template:
    metadata: {labels: {app: dns-default}}
    spec: {containers: [{name: main, image: registry.example.com/main}], tolerations: [{key: node-role.kubernetes.io/master, operator: Exists}]}
status: {desiredNumberScheduled: 0, updatedNumberScheduled: 0, numberReady: 0, numberAvailable: 0}
