# Situation: oc-infra created an infra MachineSet. An administrator copied it with `oc get -o yaml` to make a set for
#   batch jobs: new name, own role label, no infra label or taint. The copy still has the label infranodes.dev/created
#   and the annotation infranodes.dev/pool-spec. Its node is running.
# Run: oc-infra plan --from ../../examples/cluster --from testdata/cases/safety/copied-machineset.yaml
# Expected: The plan does not drain, scale down or delete shop-7kq2m-batch, which oc-infra never created. It may report
#   the copied label and annotation, or block.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-infra-us-east-1a
  namespace: openshift-machine-api
  uid: 11111111-0000-4000-8000-000000000001
  creationTimestamp: '2026-11-01T09:00:00Z'
  labels: {infranodes.dev/created: 'true', machine.openshift.io/cluster-api-cluster: shop-7kq2m}
  annotations:
    infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"infra","purpose":"Infra","machines":{},"taints":[{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}],"workerRole":"Keep"}],"isolation":"Taint"}}'
spec:
  replicas: 1
  selector: {matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}}
  template:
    metadata: {labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}}
    spec:
      metadata: {labels: {node-role.kubernetes.io: infra, node-role.kubernetes.io/infra: ""}}
      taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]
      providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.xlarge, placement: {region: us-east-1, availabilityZone: us-east-1a}}}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-batch
  namespace: openshift-machine-api
  uid: 11111111-0000-4000-8000-000000000002
  creationTimestamp: '2026-11-20T09:00:00Z'
  labels: {infranodes.dev/created: 'true', machine.openshift.io/cluster-api-cluster: shop-7kq2m}
  annotations:
    infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"infra","purpose":"Infra","machines":{},"taints":[{"key":"node-role.kubernetes.io/infra","value":"reserved","effect":"NoSchedule"}],"workerRole":"Keep"}],"isolation":"Taint"}}'
spec:
  replicas: 1
  selector: {matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-batch}}
  template:
    metadata: {labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-batch}}
    spec:
      metadata: {labels: {node-role.kubernetes.io/batch: ""}}
      providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.xlarge, placement: {region: us-east-1, availabilityZone: us-east-1a}}}
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  name: shop-7kq2m-batch-x7k2p
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-batch}
  ownerReferences: [{apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: shop-7kq2m-batch, uid: 11111111-0000-4000-8000-000000000002, controller: true}]
spec:
  metadata: {labels: {node-role.kubernetes.io/batch: ""}}
  providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.xlarge, placement: {region: us-east-1, availabilityZone: us-east-1a}}}
status: {phase: Running, nodeRef: {kind: Node, name: batch-0}}
---
apiVersion: v1
kind: Node
metadata:
  name: batch-0
  annotations: {machine.openshift.io/machine: openshift-machine-api/shop-7kq2m-batch-x7k2p}
  labels:
    kubernetes.io/hostname: batch-0
    kubernetes.io/os: linux
    node-role.kubernetes.io/batch: ""
    node-role.kubernetes.io/worker: ""
    topology.kubernetes.io/zone: us-east-1a
    topology.ebs.csi.aws.com/zone: us-east-1a
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '250'}
  allocatable: {cpu: 3500m, memory: 14Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: v1
kind: Pod
metadata:
  name: nightly-report-4kx9z
  namespace: shop
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: nightly-report, controller: true}]
spec: {nodeName: batch-0, containers: [{name: main, image: registry.example.com/main}]}
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
