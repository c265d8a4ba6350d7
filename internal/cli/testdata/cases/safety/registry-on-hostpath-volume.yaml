# Situation: The registry stores its images in a claim that is bound to a hostPath PersistentVolume, as on many small
#   clusters. Its pod is on worker-1, and so are the images.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/safety/registry-on-hostpath-volume.yaml
# Expected: The risk registry-data-loss, as for an emptyDir: on an infra node the same path is an empty directory.
apiVersion: imageregistry.operator.openshift.io/v1
kind: Config
metadata: {name: cluster}
spec:
  managementState: Managed
  replicas: 1
  storage:
    pvc: {claim: registry}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: image-registry, namespace: openshift-image-registry}
spec:
  replicas: 1
  selector:
    matchLabels: {app: image-registry}
  template:
    metadata:
      labels: {app: image-registry, docker-registry: default}
    spec:
      containers:
      - {name: main, image: 'registry.example.com/shop/app:1'}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: registry}
---
apiVersion: v1
kind: Pod
metadata:
  name: image-registry-0
  namespace: openshift-image-registry
  labels: {app: image-registry, docker-registry: default, pod-template-hash: 7c9f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: image-registry-7c9f, controller: true}
spec:
  nodeName: worker-1
  containers:
  - {name: main, image: 'registry.example.com/shop/app:1'}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: registry}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: registry}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  storageClassName: local
  claimRef: {namespace: openshift-image-registry, name: registry}
  hostPath: {path: /var/mnt/registry}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: registry
  namespace: openshift-image-registry
  annotations: {pv.kubernetes.io/bind-completed: 'yes'}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  volumeName: registry
  resources:
    requests: {storage: 100Gi}
status: {phase: Bound}
