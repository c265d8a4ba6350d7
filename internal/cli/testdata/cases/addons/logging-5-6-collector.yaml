# Situation: A Logging 5.6 ClusterLogging has spec.collection.type and still has the older spec.collection.logs.
#   Releases 5.5 and 5.6 then ignore the older block.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/logging-5-6-collector.yaml
# Expected: The toleration is written to spec.collection.tolerations.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-logging}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: cluster-logging, namespace: openshift-logging}
spec: {name: cluster-logging, channel: stable-5.6, source: redhat-operators, sourceNamespace: openshift-marketplace}
status: {installedCSV: cluster-logging.v5.6.20}
---
apiVersion: logging.openshift.io/v1
kind: ClusterLogging
metadata: {name: instance, namespace: openshift-logging}
spec:
  managementState: Managed
  collection: {type: vector, logs: {type: fluentd, fluentd: {}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: collector
  namespace: openshift-logging
  labels: {component: collector}
spec:
  selector: {matchLabels: {component: collector}}
  template:
    metadata: {labels: {component: collector}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2, numberAvailable: 2}
