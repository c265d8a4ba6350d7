# Situation: oc-infra made the pool and moved the router. The IngressController was then saved again with `oc replace`,
#   which kept the placement and dropped the undo annotation.
# Run: oc-infra revert --all --dry-run --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/base/sets-created.yaml --from testdata/cases/safety/revert-without-record.yaml
# Expected: It says that the router is still pinned to the pool and has no record, and how to unpin it.
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: {name: default, namespace: openshift-ingress-operator}
spec:
  replicas: 2
  nodePlacement:
    nodeSelector:
      matchLabels: {node-role.kubernetes.io/infra: ''}
    tolerations:
    - {key: node-role.kubernetes.io/infra, operator: Exists}
status:
  endpointPublishingStrategy: {type: LoadBalancerService}
