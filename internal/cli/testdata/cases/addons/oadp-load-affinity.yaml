# Situation: An OADP 1.5 node agent has a loadAffinity with matchExpressions and no podConfig. The operator rejects that
#   as soon as a podConfig appears, even one with only tolerations.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/oadp-load-affinity.yaml -f testdata/cases/addons/oadp-load-affinity.layout.yaml
# Expected: No podConfig is added to the node agent, or the plan is blocked or warns.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-adp}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: redhat-oadp-operator, namespace: openshift-adp}
spec: {name: redhat-oadp-operator, channel: stable, source: redhat-operators, sourceNamespace: openshift-marketplace}
status: {installedCSV: oadp-operator.v1.5.0}
---
apiVersion: oadp.openshift.io/v1alpha1
kind: DataProtectionApplication
metadata: {name: backup, namespace: openshift-adp}
spec:
  configuration:
    velero: {defaultPlugins: [openshift], noDefaultBackupLocation: true}
    nodeAgent:
      enable: true
      uploaderType: kopia
      loadAffinity:
      - nodeSelector: {matchExpressions: [{key: node-role.kubernetes.io/worker, operator: Exists}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-agent
  namespace: openshift-adp
  labels: {name: node-agent}
spec:
  selector: {matchLabels: {name: node-agent}}
  template:
    metadata: {labels: {name: node-agent}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2, numberAvailable: 2}
