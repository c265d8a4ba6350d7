# Situation: oc-infra made pool "infra" earlier. A colleague writes a layout for a new router pool and leaves the first
#   pool out. A pool name with a typo, and `--nodes worker-1,worker-2` with no layout, end the same way.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/base/sets-created.yaml -f testdata/cases/safety/pool-left-out-deletes-machines.layout.yaml
# Expected: Deleting a pool is a risk that must be accepted, or at least the verdict or a finding says that 3 machines
#   are deleted.
apiVersion: infranodes.dev/v1alpha1
kind: InfraLayout
metadata: {name: cluster}
spec:
  pools:
  - name: edge
    machines: {replicas: 2}
  components:
    router: {pool: edge}
