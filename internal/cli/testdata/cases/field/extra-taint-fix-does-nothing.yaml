# Situation: One infra node has a second taint, which DNS does not tolerate. The audit reports agent-shut-out with the
#   fix `oc infra apply --until agents`.
# Run: oc-infra plan --until agents --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/extra-taint-fix-does-nothing.yaml
# Expected: That command gives DNS the toleration, or the finding has a fix that does.
apiVersion: v1
kind: Node
metadata:
  name: infra-2
  labels: {kubernetes.io/hostname: infra-2, kubernetes.io/os: linux, node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}
spec: {taints: [{key: node-role.kubernetes.io/infra, value: reserved, effect: NoSchedule}, {key: dedicated, value: logging, effect: NoSchedule}]}
status:
  capacity: {cpu: '8', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '8', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
