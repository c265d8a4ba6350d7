# Situation: The infra MachineSets were made by hand, and oc-infra has never run. The owner keeps them as pool "infra"
#   and adds a pool "edge" of two small new machines for the routers.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/base/sets-by-hand.yaml -f testdata/cases/safety/new-pool-takes-hand-made-sets.layout.yaml
# Expected: The three hand-made sets stay as they are, in pool "infra", and "edge" gets new sets. Or the plan is refused
#   as ambiguous.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata: {name: cluster}
spec:
  pools:
  - {name: infra}
  - name: edge
    machines: {replicas: 2, instanceType: c6i.xlarge}
  components:
    router: {pool: edge}
