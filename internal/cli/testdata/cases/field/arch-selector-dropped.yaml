# Situation: Two infra nodes are amd64 and one is arm64. Velero has a plugin that is built only for amd64, and so its
#   owner selects that architecture. The layout moves it to the infra nodes.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/arch-selector-dropped.yaml -f testdata/cases/field/arch-selector-dropped.layout.yaml
# Expected: The selector keeps kubernetes.io/arch, or a finding says that the term is dropped.
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', node-role.kubernetes.io/infra: '',
    kubernetes.io/arch: amd64}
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
    kubernetes.io/arch: amd64}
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
    kubernetes.io/arch: arm64}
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
  name: worker-0
  labels: {kubernetes.io/hostname: worker-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', kubernetes.io/arch: amd64}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-adp}
---
apiVersion: oadp.openshift.io/v1alpha1
kind: DataProtectionApplication
metadata: {name: backups, namespace: openshift-adp}
spec:
  configuration:
    velero:
      defaultPlugins: [openshift, kubevirt]
      podConfig:
        nodeSelector: {kubernetes.io/arch: amd64}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: velero, namespace: openshift-adp}
spec:
  replicas: 1
  selector:
    matchLabels: {component: velero}
  template:
    metadata:
      labels: {component: velero}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      nodeSelector: {kubernetes.io/arch: amd64}
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: velero-5d8f-0
  namespace: openshift-adp
  labels: {component: velero, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: velero-5d8f, controller: true}
spec:
  nodeName: worker-0
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {kubernetes.io/arch: amd64}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
