# Situation: A StatefulSet on infra-2 keeps its data in a bound hostPath PersistentVolume, which has no node affinity.
#   The pool is lowered from three machines to two.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/base/sets-created.yaml --from testdata/cases/safety/hostpath-volume-machine-removed.yaml -f testdata/cases/safety/two-replicas.layout.yaml
# Expected: Blocked, as for a local volume (layout.md: "A machine that holds ... a bound local volume is never
#   removed"), or another machine goes.
apiVersion: v1
kind: PersistentVolume
metadata: {name: vault-data}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  claimRef: {namespace: vault, name: data-vault-0}
  hostPath: {path: /var/mnt/vault-data}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data-vault-0
  namespace: vault
  annotations: {pv.kubernetes.io/bind-completed: 'yes'}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  volumeName: vault-data
  resources:
    requests: {storage: 100Gi}
status: {phase: Bound}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: vault, namespace: vault}
spec:
  replicas: 1
  selector:
    matchLabels: {app: vault}
  template:
    metadata:
      labels: {app: vault}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/shop/app:1'}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: data-vault-0}
---
apiVersion: v1
kind: Pod
metadata:
  name: vault-0
  namespace: vault
  labels: {app: vault}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: vault, controller: true}
spec:
  nodeName: infra-2
  containers:
  - {name: main, image: 'registry.example.com/shop/app:1'}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data-vault-0}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
