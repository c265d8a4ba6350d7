# Situation: A MachineSet has the infra label in spec.template.metadata.labels instead of
#   spec.template.spec.metadata.labels. Its Machine has the label, and its node infra-3 is a plain, billable worker.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/label-on-machine-only.yaml
# Expected: A finding on the set or the node that says where the label belongs.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: shop-7kq2m-infra-us-east-1a, namespace: openshift-machine-api}
spec:
  replicas: 1
  selector: {matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}}
  template:
    metadata: {labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a, node-role.kubernetes.io/infra: ""}}
    spec:
      providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.2xlarge, placement: {region: us-east-1, availabilityZone: us-east-1a}}}
---
apiVersion: machine.openshift.io/v1beta1
kind: Machine
metadata:
  name: shop-7kq2m-infra-us-east-1a-x1
  namespace: openshift-machine-api
  labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a, node-role.kubernetes.io/infra: ""}
  ownerReferences: [{apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: shop-7kq2m-infra-us-east-1a, controller: true}]
spec: {}
status: {phase: Running, nodeRef: {kind: Node, name: infra-3}}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-3
  labels: {kubernetes.io/hostname: infra-3, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ""}
  annotations: {machine.openshift.io/machine: openshift-machine-api/shop-7kq2m-infra-us-east-1a-x1}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
