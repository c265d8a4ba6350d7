# Written by oc infra render; do not edit. v1:4e6baca462252c0e
# Some fields of an object that has others. It is for server-side apply only, and each list in it is whole.
apiVersion: operator.openshift.io/v1
kind: DNS
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false,ServerSideApply=true,Validate=false
    argocd.argoproj.io/sync-wave: "10"
  name: default
spec:
  nodePlacement:
    tolerations:
    - key: node-role.kubernetes.io/master
      operator: Exists
    - key: node-role.kubernetes.io/infra
      operator: Exists
