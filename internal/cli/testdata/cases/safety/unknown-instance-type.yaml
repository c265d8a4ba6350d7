# Situation: A layout asks for t3.nano (0.5 GiB of memory), a size that oc-infra cannot work out from the name. The
#   components request over 4 GiB. A type that does not exist, such as m6i.bogus, gets the same result.
# Run: oc-infra plan --from ../../examples/cluster -f testdata/cases/safety/unknown-instance-type.yaml
# Expected: The verdict does not claim that the pods fit. The plan is blocked or warns, or its forecast is marked uncertain.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata: {name: cluster}
spec:
  pools:
  - name: infra
    machines: {instanceType: t3.nano}
