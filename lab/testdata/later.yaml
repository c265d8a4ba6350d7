# Two add-on objects that a test installs into a running lab. The lab does not serve LocalVolumes before that.
apiVersion: loki.grafana.com/v1
kind: LokiStack
metadata: {name: flows, namespace: netobserv}
spec: {size: 1x.demo, storageClassName: gp3-csi}
---
apiVersion: local.storage.openshift.io/v1
kind: LocalVolume
metadata: {name: extra, namespace: openshift-local-storage}
spec:
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
  nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: node-role.kubernetes.io/infra, operator: Exists}]}]}
