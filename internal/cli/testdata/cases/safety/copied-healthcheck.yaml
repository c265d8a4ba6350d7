# Situation: An administrator copied the MachineHealthCheck that oc-infra creates, renamed it and pointed it at the
#   workers. The copy still has the label infranodes.dev/created.
# Run: oc-infra plan --from ../../examples/cluster --from testdata/cases/safety/copied-healthcheck.yaml
# Expected: The plan does not delete workers-health, which oc-infra never created.
apiVersion: machine.openshift.io/v1beta1
kind: MachineHealthCheck
metadata:
  name: workers-health
  namespace: openshift-machine-api
  labels: {infranodes.dev/created: 'true'}
spec:
  maxUnhealthy: 1
  selector: {matchLabels: {machine.openshift.io/cluster-api-machine-role: worker}}
  unhealthyConditions:
  - {type: Ready, status: 'False', timeout: 8m0s}
  - {type: Ready, status: Unknown, timeout: 8m0s}
