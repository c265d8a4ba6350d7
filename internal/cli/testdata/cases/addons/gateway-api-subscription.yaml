# Situation: The ingress operator installed Service Mesh 3 for Gateway API. It marks the Subscription as its own, and
#   resets the whole spec when it differs.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/gateway-api-subscription.yaml -f testdata/cases/addons/gateway-api-subscription.layout.yaml
# Expected: The Subscription is not patched, or the plan is blocked and says who owns it.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-operators}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: servicemeshoperator3, namespace: openshift-operators, annotations: {ingress.operator.openshift.io/owned: ""}}
spec: {name: servicemeshoperator3, channel: stable, source: redhat-operators, sourceNamespace: openshift-marketplace, installPlanApproval: Manual}
status: {installedCSV: servicemeshoperator3.v3.1.0}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: servicemesh-operator3
  namespace: openshift-operators
  labels: {app: servicemesh-operator3, olm.owner: servicemeshoperator3.v3.1.0, olm.owner.kind: ClusterServiceVersion}
spec:
  replicas: 1
  selector: {matchLabels: {app: servicemesh-operator3}}
  template:
    metadata: {labels: {app: servicemesh-operator3}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: servicemesh-operator3-5d8f-0
  namespace: openshift-operators
  labels: {app: servicemesh-operator3, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: servicemesh-operator3-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
