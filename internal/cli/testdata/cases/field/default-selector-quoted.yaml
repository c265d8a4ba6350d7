# Situation: The default node selector was written as in a shell, so the two quotes are part of its value. That is not a
#   label value, and no new pod can be placed in a project that takes the default.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/default-selector-quoted.yaml
# Expected: An error that names the default node selector and says that it is malformed.
apiVersion: config.openshift.io/v1
kind: Scheduler
metadata: {name: cluster}
spec: {mastersSchedulable: false, defaultNodeSelector: node-role.kubernetes.io/worker=""}
