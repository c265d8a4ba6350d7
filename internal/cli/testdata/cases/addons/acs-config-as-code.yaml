# Situation: ACS 4.8 runs config-controller, but its Central has no placement fields under spec.configAsCode. They came
#   in 4.10.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/acs-config-as-code.yaml -f testdata/cases/addons/acs-config-as-code.layout.yaml
# Expected: Nothing is written under spec.configAsCode.
apiVersion: v1
kind: Namespace
metadata: {name: stackrox}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: rhacs-operator, namespace: rhacs-operator}
spec: {name: rhacs-operator, channel: stable, source: redhat-operators, sourceNamespace: openshift-marketplace}
status: {installedCSV: rhacs-operator.v4.8.4}
---
apiVersion: platform.stackrox.io/v1alpha1
kind: Central
metadata: {name: stackrox-central-services, namespace: stackrox}
spec: {}
status: {productVersion: 4.8.4}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: central
  namespace: stackrox
  labels: {app: central, app.kubernetes.io/version: 4.8.4}
  ownerReferences: [{apiVersion: platform.stackrox.io/v1alpha1, kind: Central, name: stackrox-central-services, controller: true}]
spec:
  replicas: 1
  selector: {matchLabels: {app: central}}
  template:
    metadata: {labels: {app: central}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: central-5d8f-0
  namespace: stackrox
  labels: {app: central, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: central-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: config-controller
  namespace: stackrox
  labels: {app: config-controller, app.kubernetes.io/version: 4.8.4}
  ownerReferences: [{apiVersion: platform.stackrox.io/v1alpha1, kind: Central, name: stackrox-central-services, controller: true}]
spec:
  replicas: 1
  selector: {matchLabels: {app: config-controller}}
  template:
    metadata: {labels: {app: config-controller}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: config-controller-5d8f-0
  namespace: stackrox
  labels: {app: config-controller, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: config-controller-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
