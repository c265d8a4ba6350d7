# Situation: The monitoring config holds a proxy password and a remote-write key. The owner renders the plan for Git.
# Run: oc-infra render --from ../../examples/cluster --from testdata/cases/safety/credentials-in-render.yaml --out infra
# Expected: A warning that the monitoring file holds what look like credentials, before it is committed.
apiVersion: v1
kind: ConfigMap
metadata: {name: cluster-monitoring-config, namespace: openshift-monitoring}
data: {config.yaml: 'http: {httpsProxy: "http://svc:INVENTED-1@proxy.example.com:3128"}

    prometheusK8s: {remoteWrite: [{url: "https://metrics.example.com/write", headers: {X-Api-Key: INVENTED-2}}]}

    '}
