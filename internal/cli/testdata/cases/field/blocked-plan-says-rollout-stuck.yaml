# Situation: There is one infra node, and nothing has been moved to it. The plan is rightly blocked, as a Prometheus
#   volume is in another zone.
# Run: oc-infra plan --from ../../examples/cluster --from testdata/cases/field/blocked-plan-says-rollout-stuck.yaml
# Expected: Only the reasons for the block. Nothing is pinned yet, so there is no rollout to look at.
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
