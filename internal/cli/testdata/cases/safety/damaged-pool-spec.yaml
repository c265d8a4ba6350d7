# Situation: The router was moved and must go back at once. Its own undo record is intact, but the pool-spec annotation
#   on one MachineSet was cut short by a bad edit.
# Run: oc-infra revert --only router --force --dry-run --from ../../examples/cluster --from testdata/cases/safety/damaged-pool-spec.yaml
# Expected: The plan restores the router from its undo record, and warns about the annotation.
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata:
  name: default
  namespace: openshift-ingress-operator
  annotations:
    infranodes.dev/undo: >-
      {"version":1,"fields":[
      {"path":["spec","nodePlacement","nodeSelector"],"owner":"router/default","applied":{"matchLabels":{"node-role.kubernetes.io/infra":""}},"newParents":1},
      {"path":["spec","nodePlacement","tolerations"],"owner":"router/default","applied":[{"key":"node-role.kubernetes.io/infra","operator":"Exists"}],"newParents":1}]}
spec:
  replicas: 2
  nodePlacement:
    nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}
    tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {endpointPublishingStrategy: {type: LoadBalancerService}}
---
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: shop-7kq2m-infra-us-east-1a
  namespace: openshift-machine-api
  labels: {infranodes.dev/created: 'true'}
  annotations:
    infranodes.dev/pool-spec: '{"version":1,"revision":1,"pool":"infra","layout":{"pools":[{"name":"inf'
spec:
  replicas: 1
  selector: {matchLabels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}}
  template:
    metadata: {labels: {machine.openshift.io/cluster-api-machineset: shop-7kq2m-infra-us-east-1a}}
    spec:
      metadata: {labels: {node-role.kubernetes.io/infra: ""}}
      taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}]
      providerSpec: {value: {kind: AWSMachineProviderConfig, instanceType: m6i.xlarge, placement: {region: us-east-1, availabilityZone: us-east-1a}}}
