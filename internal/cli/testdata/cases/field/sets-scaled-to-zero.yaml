# Situation: One infra node is left, in us-east-1a. The infra MachineSets of the two other zones exist, but were scaled
#   to 0.
# Run: oc-infra plan --from ../../examples/cluster --from testdata/cases/field/sets-scaled-to-zero.yaml
# Expected: The plan scales those sets up, or its findings name them as the thing to scale.
apiVersion: v1
kind: Node
metadata:
  name: infra-0
  labels:
    kubernetes.io/hostname: infra-0
    kubernetes.io/os: linux
    node-role.kubernetes.io/infra: ""
    node-role.kubernetes.io/worker: ""
    topology.kubernetes.io/zone: us-east-1a
    topology.ebs.csi.aws.com/zone: us-east-1a
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: shop-infra-b, namespace: openshift-machine-api}
spec:
  replicas: 0
  selector: {matchLabels: {machine.openshift.io/cluster-api-machineset: shop-infra-b}}
  template:
    metadata: {labels: {machine.openshift.io/cluster-api-machineset: shop-infra-b}}
    spec:
      metadata: {labels: {node-role.kubernetes.io/infra: ""}}
      taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]
      providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.2xlarge, placement: {region: us-east-1, availabilityZone: us-east-1b}}}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: shop-infra-c, namespace: openshift-machine-api}
spec:
  replicas: 0
  selector: {matchLabels: {machine.openshift.io/cluster-api-machineset: shop-infra-c}}
  template:
    metadata: {labels: {machine.openshift.io/cluster-api-machineset: shop-infra-c}}
    spec:
      metadata: {labels: {node-role.kubernetes.io/infra: ""}}
      taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]
      providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.2xlarge, placement: {region: us-east-1, availabilityZone: us-east-1c}}}
