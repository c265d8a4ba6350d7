# Situation: A first plan on ARO, whose workers are Standard_D8s_v3. ARO waives its fee only for some E-series sizes.
# Run: oc-infra plan --from testdata/cases/field/aro-size-not-waived.yaml
# Expected: The plan picks a size that qualifies, or its text says that this size is billed and which are not.
apiVersion: infranodes.dev/v1alpha1
kind: ClusterSnapshot
formatVersion: 1
capturedAt: '2026-12-01T09:00:00Z'
seen:
- {resource: '*'}
---
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata: {name: version}
status:
  desired: {version: 4.20.4}
  history:
  - {state: Completed, version: 4.20.4}
---
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {mastersSchedulable: false}
---
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-ingress
  annotations: {openshift.io/node-selector: ''}
---
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-dns
  annotations: {openshift.io/node-selector: ''}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: operator.openshift.io/v1
kind: DNS
metadata: {name: default}
spec:
  nodePlacement:
    tolerations:
    - {key: node-role.kubernetes.io/master, operator: Exists}
    - {key: node-role.kubernetes.io/infra, operator: Exists}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: dns-default, namespace: openshift-dns}
spec:
  selector:
    matchLabels: {app: dns-default}
  template:
    metadata:
      labels: {app: dns-default}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      tolerations:
      - {key: node-role.kubernetes.io/master, operator: Exists}
      - {key: node-role.kubernetes.io/infra, operator: Exists}
status: {desiredNumberScheduled: 0, updatedNumberScheduled: 0, numberReady: 0, numberAvailable: 0}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: storefront, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: storefront-5d8f-0
  namespace: shop
  labels: {app: storefront, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: storefront-5d8f, controller: true}
spec:
  nodeName: worker-0
  containers:
  - {name: main, image: registry.example.com/main}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: master
  labels: {pools.operator.machineconfiguration.openshift.io/master: ''}
spec:
  nodeSelector:
    matchLabels: {node-role.kubernetes.io/master: ''}
  machineConfigSelector:
    matchExpressions:
    - key: machineconfiguration.openshift.io/role
      operator: In
      values: [master]
  configuration: {name: rendered-master-aaaa}
status:
  configuration: {name: rendered-master-aaaa}
  conditions:
  - {type: Updated, status: 'True'}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfigPool
metadata:
  name: worker
  labels: {pools.operator.machineconfiguration.openshift.io/worker: ''}
spec:
  nodeSelector:
    matchLabels: {node-role.kubernetes.io/worker: ''}
  machineConfigSelector:
    matchExpressions:
    - key: machineconfiguration.openshift.io/role
      operator: In
      values: [worker]
  configuration: {name: rendered-worker-bbbb}
status:
  configuration: {name: rendered-worker-bbbb}
  conditions:
  - {type: Updated, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: master-0
  labels: {kubernetes.io/hostname: master-0, kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}
spec:
  taints:
  - {key: node-role.kubernetes.io/master, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: master-1
  labels: {kubernetes.io/hostname: master-1, kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}
spec:
  taints:
  - {key: node-role.kubernetes.io/master, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: master-2
  labels: {kubernetes.io/hostname: master-2, kubernetes.io/os: linux, node-role.kubernetes.io/master: ''}
spec:
  taints:
  - {key: node-role.kubernetes.io/master, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: config.openshift.io/v1
kind: Infrastructure
metadata: {name: cluster}
status:
  infrastructureName: shop-7kq2m
  apiServerURL: https://api.shop.example.com:6443
  controlPlaneTopology: HighlyAvailable
  infrastructureTopology: HighlyAvailable
  platformStatus:
    type: Azure
    azure: {resourceGroupName: aro-shop}
---
apiVersion: aro.openshift.io/v1alpha1
kind: Cluster
metadata: {name: cluster}
spec: {}
---
apiVersion: v1
kind: Namespace
metadata: {name: openshift-azure-operator}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-worker-eastus1
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m}
spec:
  replicas: 1
  selector:
    matchLabels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus1}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus1,
        machine.openshift.io/cluster-api-machine-role: worker}
    spec:
      providerSpec:
        value:
          kind: AzureMachineProviderSpec
          apiVersion: machine.openshift.io/v1beta1
          vmSize: Standard_D8s_v3
          zone: '1'
          location: eastus
          image: {publisher: azureopenshift, offer: aro4, sku: aro_420, version: '1'}
          osDisk: {diskSizeGB: 128, osType: Linux}
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  name: w-0
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus1,
    machine.openshift.io/cluster-api-machine-role: worker}
  ownerReferences:
  - {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: shop-7kq2m-worker-eastus1, controller: true}
spec:
  providerSpec:
    value:
      kind: AzureMachineProviderSpec
      apiVersion: machine.openshift.io/v1beta1
      vmSize: Standard_D8s_v3
      zone: '1'
      location: eastus
      image: {publisher: azureopenshift, offer: aro4, sku: aro_420, version: '1'}
      osDisk: {diskSizeGB: 128, osType: Linux}
status:
  phase: Running
  nodeRef: {kind: Node, name: worker-0}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-0
  labels: {kubernetes.io/hostname: worker-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: eastus-1,
    node.kubernetes.io/instance-type: Standard_D8s_v3}
  annotations: {machine.openshift.io/machine: openshift-machine-api/w-0}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-worker-eastus2
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m}
spec:
  replicas: 1
  selector:
    matchLabels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus2}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus2,
        machine.openshift.io/cluster-api-machine-role: worker}
    spec:
      providerSpec:
        value:
          kind: AzureMachineProviderSpec
          apiVersion: machine.openshift.io/v1beta1
          vmSize: Standard_D8s_v3
          zone: '2'
          location: eastus
          image: {publisher: azureopenshift, offer: aro4, sku: aro_420, version: '1'}
          osDisk: {diskSizeGB: 128, osType: Linux}
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  name: w-1
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus2,
    machine.openshift.io/cluster-api-machine-role: worker}
  ownerReferences:
  - {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: shop-7kq2m-worker-eastus2, controller: true}
spec:
  providerSpec:
    value:
      kind: AzureMachineProviderSpec
      apiVersion: machine.openshift.io/v1beta1
      vmSize: Standard_D8s_v3
      zone: '2'
      location: eastus
      image: {publisher: azureopenshift, offer: aro4, sku: aro_420, version: '1'}
      osDisk: {diskSizeGB: 128, osType: Linux}
status:
  phase: Running
  nodeRef: {kind: Node, name: worker-1}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels: {kubernetes.io/hostname: worker-1, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: eastus-2,
    node.kubernetes.io/instance-type: Standard_D8s_v3}
  annotations: {machine.openshift.io/machine: openshift-machine-api/w-1}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-worker-eastus3
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m}
spec:
  replicas: 1
  selector:
    matchLabels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus3}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus3,
        machine.openshift.io/cluster-api-machine-role: worker}
    spec:
      providerSpec:
        value:
          kind: AzureMachineProviderSpec
          apiVersion: machine.openshift.io/v1beta1
          vmSize: Standard_D8s_v3
          zone: '3'
          location: eastus
          image: {publisher: azureopenshift, offer: aro4, sku: aro_420, version: '1'}
          osDisk: {diskSizeGB: 128, osType: Linux}
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  name: w-2
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-cluster: shop-7kq2m, machine.openshift.io/cluster-api-machineset: shop-7kq2m-worker-eastus3,
    machine.openshift.io/cluster-api-machine-role: worker}
  ownerReferences:
  - {apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: shop-7kq2m-worker-eastus3, controller: true}
spec:
  providerSpec:
    value:
      kind: AzureMachineProviderSpec
      apiVersion: machine.openshift.io/v1beta1
      vmSize: Standard_D8s_v3
      zone: '3'
      location: eastus
      image: {publisher: azureopenshift, offer: aro4, sku: aro_420, version: '1'}
      osDisk: {diskSizeGB: 128, osType: Linux}
status:
  phase: Running
  nodeRef: {kind: Node, name: worker-2}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels: {kubernetes.io/hostname: worker-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: eastus-3,
    node.kubernetes.io/instance-type: Standard_D8s_v3}
  annotations: {machine.openshift.io/machine: openshift-machine-api/w-2}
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
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
