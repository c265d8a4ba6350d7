# Situation: Operators' settings hold credentials that no rule reads: the registry's proxy password, a log forwarder's
#   Authorization header and Argo CD's OIDC client secret.
# Run: oc-infra snapshot --from ../../examples/cluster --from testdata/cases/safety/credentials-in-snapshot.yaml
# Expected: No INVENTED value in the snapshot. It is made to be passed on, and audit.md names only the monitoring
#   configuration as something to look at first.
apiVersion: imageregistry.operator.openshift.io/v1
kind: Config
metadata: {name: cluster}
spec:
  managementState: Managed
  replicas: 2
  proxy: {https: 'http://svc:INVENTED-1@proxy.example.com:3128'}
  storage:
    s3: {bucket: shop-images, region: us-east-1}
---
apiVersion: observability.openshift.io/v1
kind: ClusterLogForwarder
metadata: {name: instance, namespace: openshift-logging}
spec:
  serviceAccount: {name: collector}
  outputs:
  - name: siem
    type: http
    http:
      url: https://logs.example.com/v1
      headers: {Authorization: Bearer INVENTED-2}
---
apiVersion: argoproj.io/v1beta1
kind: ArgoCD
metadata: {name: team, namespace: shop}
spec: {oidcConfig: '{name: sso, clientSecret: INVENTED-3}'}
