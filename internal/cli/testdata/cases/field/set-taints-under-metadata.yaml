# Situation: A new infra MachineSet is checked before it is applied. Its taints are indented one level too far, under
#   spec.template.spec.metadata, where the API drops them.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/set-taints-under-metadata.yaml
# Expected: The input is refused for the misplaced field, or a finding says that the set's nodes will have no taint.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: shop-7kq2m-infra-us-east-1a, namespace: openshift-machine-api}
spec:
  replicas: 1
  selector: {matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}}
  template:
    metadata: {labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}}
    spec:
      metadata: {labels: {node-role.kubernetes.io/infra: ""}, taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]}
      providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.2xlarge, placement: {region: us-east-1, availabilityZone: us-east-1a}}}
