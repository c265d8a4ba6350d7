# Situation: The router has a toleration with the key and effect of the infra taint, but with the value "platform" where
#   the taint has "reserved".
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/toleration-value-unexplained.yaml
# Expected: The message says that there is a toleration for that key, and that its value differs.
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: default, namespace: openshift-ingress-operator}
spec:
  replicas: 2
  nodePlacement:
    nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}
    tolerations: [{key: node-role.kubernetes.io/infra, value: platform, effect: NoSchedule}]
status: {endpointPublishingStrategy: {type: LoadBalancerService}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: router-default, namespace: openshift-ingress}
spec:
  replicas: 2
  selector: {matchLabels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}}
  template:
    metadata: {labels: {ingresscontroller.operator.openshift.io/deployment-ingresscontroller: default}}
    spec:
      containers: [{name: main, image: registry.example.com/main}]
      nodeSelector: {node-role.kubernetes.io/infra: ""}
      tolerations: [{key: node-role.kubernetes.io/infra, value: platform, effect: NoSchedule}]
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 0, availableReplicas: 0}
