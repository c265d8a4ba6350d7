# Situation: The input has MachineSets but no Machines, as when listing them is forbidden or they were not exported.
#   infra-2 holds a bound local volume. This file is a whole cluster, because an overlay cannot hide what another input
#   has seen.
# Run: oc-infra revert --all --dry-run --from testdata/cases/safety/machines-unseen-skips-guards.yaml
# Expected: Blocked or refused: without the Machines it cannot know which nodes go, or what they hold. With the Machines
#   in sight it is blocked.
apiVersion: infranodes.dev/v1alpha1
kind: ClusterSnapshot
formatVersion: 1
capturedAt: '2026-12-01T09:00:00Z'
seen:
- {resource: '*'}
- resource: machines.machine.openshift.io
  namespaces: []
  reason: listing them is forbidden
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
kind: Infrastructure
metadata: {name: cluster}
status:
  infrastructureName: shop-7kq2m
  apiServerURL: https://api.shop.example.com:6443
  controlPlaneTopology: HighlyAvailable
  infrastructureTopology: HighlyAvailable
  platformStatus:
    type: AWS
    aws: {region: us-east-1}
---
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {mastersSchedulable: false}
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
  name: worker-0
  annotations: {machine.openshift.io/machine: openshift-machine-api/worker-0}
  labels: {kubernetes.io/hostname: worker-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: us-east-1a}
spec:
  taints: []
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  annotations: {machine.openshift.io/machine: openshift-machine-api/worker-1}
  labels: {kubernetes.io/hostname: worker-1, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: us-east-1b}
spec:
  taints: []
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  annotations: {machine.openshift.io/machine: openshift-machine-api/worker-2}
  labels: {kubernetes.io/hostname: worker-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: us-east-1c}
spec:
  taints: []
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-infra-us-east-1a
  namespace: openshift-machine-api
  labels: {infranodes.dev/created: 'true', machine.openshift.io/cluster-api-cluster: shop-7kq2m}
  annotations: {infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"infra","purpose":"Infra","machines":{},"taints":[{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}],"workerRole":"Keep"}],"isolation":"Taint"}}'}
spec:
  replicas: 1
  selector:
    matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a, machine.openshift.io/cluster-api-cluster: shop-7kq2m}
    spec:
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          instanceType: m6i.2xlarge
          placement: {availabilityZone: us-east-1a, region: us-east-1}
      metadata:
        labels: {node-role.kubernetes.io/infra: '', node-role.kubernetes.io: infra}
      taints:
      - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status: {replicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  annotations: {machine.openshift.io/machine: openshift-machine-api/infra-0}
  labels: {kubernetes.io/hostname: infra-0, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: us-east-1a, node-role.kubernetes.io/infra: '',
    node-role.kubernetes.io: infra}
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-infra-us-east-1b
  namespace: openshift-machine-api
  labels: {infranodes.dev/created: 'true', machine.openshift.io/cluster-api-cluster: shop-7kq2m}
  annotations: {infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"infra","purpose":"Infra","machines":{},"taints":[{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}],"workerRole":"Keep"}],"isolation":"Taint"}}'}
spec:
  replicas: 1
  selector:
    matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1b}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1b, machine.openshift.io/cluster-api-cluster: shop-7kq2m}
    spec:
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          instanceType: m6i.2xlarge
          placement: {availabilityZone: us-east-1b, region: us-east-1}
      metadata:
        labels: {node-role.kubernetes.io/infra: '', node-role.kubernetes.io: infra}
      taints:
      - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status: {replicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-1
  annotations: {machine.openshift.io/machine: openshift-machine-api/infra-1}
  labels: {kubernetes.io/hostname: infra-1, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: us-east-1b, node-role.kubernetes.io/infra: '',
    node-role.kubernetes.io: infra}
spec:
  taints:
  - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-infra-us-east-1c
  namespace: openshift-machine-api
  labels: {infranodes.dev/created: 'true', machine.openshift.io/cluster-api-cluster: shop-7kq2m}
  annotations: {infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"infra","purpose":"Infra","machines":{},"taints":[{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}],"workerRole":"Keep"}],"isolation":"Taint"}}'}
spec:
  replicas: 1
  selector:
    matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1c}
  template:
    metadata:
      labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1c, machine.openshift.io/cluster-api-cluster: shop-7kq2m}
    spec:
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          instanceType: m6i.2xlarge
          placement: {availabilityZone: us-east-1c, region: us-east-1}
      metadata:
        labels: {node-role.kubernetes.io/infra: '', node-role.kubernetes.io: infra}
      taints:
      - {key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}
status: {replicas: 1, readyReplicas: 1}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  annotations: {machine.openshift.io/machine: openshift-machine-api/infra-2}
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: '', topology.kubernetes.io/zone: us-east-1c, node-role.kubernetes.io/infra: '',
    node-role.kubernetes.io: infra}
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
kind: PersistentVolume
metadata: {name: metrics}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  claimRef: {namespace: openshift-monitoring, name: metrics}
  local: {path: /var/mnt/metrics}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [infra-2]
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: metrics
  namespace: openshift-monitoring
  annotations: {pv.kubernetes.io/bind-completed: 'yes'}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  volumeName: metrics
  resources:
    requests: {storage: 100Gi}
status: {phase: Bound}
