# Situation: infra-2 holds a local volume with reclaim policy Retain, whose claim was deleted so that the data can be
#   bound again. The pool is lowered from three machines to two.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/base/sets-created.yaml --from testdata/cases/safety/released-volume-machine-removed.yaml -f testdata/cases/safety/two-replicas.layout.yaml
# Expected: The plan names the retained volume, or another machine goes.
apiVersion: v1
kind: PersistentVolume
metadata: {name: metrics-archive}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  claimRef: {namespace: openshift-monitoring, name: old-metrics}
  local: {path: /var/mnt/metrics-archive}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [infra-2]
status: {phase: Released}
