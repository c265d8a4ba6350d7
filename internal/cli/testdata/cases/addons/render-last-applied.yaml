# Situation: A router shard was made with oc create --save-config, so the manager kubectl-create owns its last-applied
#   annotation. A server-side apply of its fragment takes over that manager's fields, and then drops the domain and the
#   route selector.
# Run: oc-infra render --from ../../examples/cluster --from testdata/cases/addons/render-last-applied.yaml --out infra-files
# Expected: A warning that names the shard, as there is for an object written with oc apply; or a file that keeps those
#   fields.
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata:
  name: internal
  namespace: openshift-ingress-operator
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"operator.openshift.io/v1","kind":"IngressController","metadata":{"name":"internal","namespace":"openshift-ingress-operator"},"spec":{"domain":"internal.shop.example.com","replicas":1,"routeSelector":{"matchLabels":{"type":"internal"}}}}
  managedFields:
  - manager: kubectl-create
    operation: Update
    apiVersion: operator.openshift.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata: {f:annotations: {.: {}, f:kubectl.kubernetes.io/last-applied-configuration: {}}}
      f:spec: {.: {}, f:domain: {}, f:replicas: {}, f:routeSelector: {}}
spec: {domain: internal.shop.example.com, replicas: 1, routeSelector: {matchLabels: {type: internal}}}
status: {endpointPublishingStrategy: {type: LoadBalancerService}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: router-internal
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: internal}
spec:
  replicas: 1
  selector: {matchLabels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: internal}}
  template:
    metadata: {labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: internal}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: router-internal-5d8f-0
  namespace: openshift-ingress
  labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: internal, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: router-internal-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
