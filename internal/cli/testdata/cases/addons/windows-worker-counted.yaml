# Situation: A Windows worker with 16 CPUs stands beside two Linux workers with 8 each. Red Hat sells Windows nodes a
#   subscription of their own.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/windows-worker-counted.yaml
# Expected: 4 core-pairs, with the Windows node counted apart; or at least a note that it needs a Windows subscription.
apiVersion: v1
kind: Node
metadata:
  name: win-0
  labels: {kubernetes.io/hostname: win-0, kubernetes.io/os: windows, node-role.kubernetes.io/worker: "", node.openshift.io/os_id: Windows}
spec: {taints: [{key: os, value: Windows, effect: NoSchedule}]}
status:
  capacity: {cpu: '16', memory: 32Gi, pods: '250'}
  allocatable: {cpu: '16', memory: 32Gi, pods: '250'}
  conditions: [{type: Ready, status: 'True'}]
