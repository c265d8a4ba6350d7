# Situation: The registry has a ReadWriteOnce claim, and was then set to two replicas. Its operator refuses that, and
#   has left the Deployment as it was. It will not pass on a new selector either.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/registry-rwo-refused.yaml
# Expected: A finding that the ReadWriteOnce claim allows only one replica and the Recreate strategy, and that this must
#   be put right first.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-image-registry}
---
apiVersion: imageregistry.operator.openshift.io/v1
kind: Config
metadata: {name: cluster}
spec:
  managementState: Managed
  replicas: 2
  storage:
    pvc: {claim: images}
  rolloutStrategy: Recreate
status:
  conditions:
  - {type: Available, status: 'True'}
  - {type: Progressing, status: 'True', reason: Error, message: 'The claim is ReadWriteOnce, which allows only one replica'}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: image-registry, namespace: openshift-image-registry}
spec:
  replicas: 1
  selector:
    matchLabels: {docker-registry: default}
  template:
    metadata:
      labels: {docker-registry: default}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      volumes:
      - name: registry-storage
        persistentVolumeClaim: {claimName: images}
  strategy: {type: Recreate}
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: image-registry-5d8f-0
  namespace: openshift-image-registry
  labels: {docker-registry: default, pod-template-hash: 5d8f}
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: image-registry-5d8f, controller: true}
spec:
  nodeName: worker-0
  containers:
  - {name: main, image: registry.example.com/main}
  volumes:
  - name: registry-storage
    persistentVolumeClaim: {claimName: images}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: images, namespace: openshift-image-registry}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: block
  volumeName: pv-images
status:
  phase: Bound
  accessModes: [ReadWriteOnce]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-images}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: block
  claimRef: {namespace: openshift-image-registry, name: images}
  iscsi: {targetPortal: 'san.example.com:3260', iqn: 'iqn.2026-01.com.example:registry', lun: 0}
status: {phase: Bound}
