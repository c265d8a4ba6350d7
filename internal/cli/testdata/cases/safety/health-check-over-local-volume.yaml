# Situation: Prometheus has a bound local volume on infra-2. The layout turns on healthCheck.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/base/sets-created.yaml --from testdata/cases/safety/health-check-over-local-volume.yaml -f testdata/cases/safety/health-check-over-local-volume.layout.yaml
# Expected: Refused, or a finding names the volume. The docs say that a machine with a bound local volume is never
#   removed, and for that reason Storage pools get no health check.
apiVersion: v1
kind: PersistentVolume
metadata: {name: prometheus-0}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  claimRef: {namespace: openshift-monitoring, name: prometheus-k8s-db-prometheus-k8s-0}
  local: {path: /var/mnt/prometheus-0}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [infra-2]
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: prometheus-k8s-db-prometheus-k8s-0
  namespace: openshift-monitoring
  annotations: {pv.kubernetes.io/bind-completed: 'yes'}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  volumeName: prometheus-0
  resources:
    requests: {storage: 100Gi}
status: {phase: Bound}
