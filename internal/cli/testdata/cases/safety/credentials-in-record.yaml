# Situation: The monitoring config has a remote write endpoint with an API key in a header. The key here is made up.
# Run: oc-infra plan --from ../../examples/cluster --from testdata/cases/safety/credentials-in-record.yaml -o json
# Expected: A plan's JSON is documented as the exact write, and stays so. The record of a run, which people attach to
#   tickets, does not hold the key.
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data:
  config.yaml: |
    prometheusK8s:
      remoteWrite:
      - url: https://metrics.example.com/api/v1/write
        headers: {X-Api-Key: EXAMPLE-KEY-12345}
