# Situation: A ROSA cluster with the two infra nodes that the service gives a cluster in one zone.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/rosa-two-infra-nodes.yaml
# Expected: No finding on their number, or one whose fix does not offer options that are blocked on ROSA.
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
    aws:
      region: us-east-1
      resourceTags:
      - {key: red-hat-managed, value: 'true'}
      - {key: red-hat-clustertype, value: rosa}
---
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/worker: ''}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions:
  - {type: Ready, status: 'True'}
