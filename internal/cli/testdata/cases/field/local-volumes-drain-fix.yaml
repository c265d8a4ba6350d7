# Situation: Both Prometheus replicas have their local volumes on infra-2, and a disruption budget lets only one go.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/field/local-volumes-drain-fix.yaml --target-version 4.21
# Expected: drain-blocked names the volumes as the cause, and its fix is to give up or move one replica's claim.
apiVersion: v1
kind: Namespace
metadata: {name: openshift-monitoring}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: prometheus-k8s, namespace: openshift-monitoring}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
  template:
    metadata:
      labels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
    spec:
      containers:
      - {name: main, image: registry.example.com/main}
      nodeSelector: {node-role.kubernetes.io/infra: ''}
      tolerations:
      - {key: node-role.kubernetes.io/infra, operator: Exists}
  volumeClaimTemplates:
  - metadata: {name: prometheus-k8s-db}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: local
status: {replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}
---
apiVersion: v1
kind: Pod
metadata:
  name: prometheus-k8s-0
  namespace: openshift-monitoring
  labels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus-k8s, controller: true}
spec:
  nodeName: infra-2
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {node-role.kubernetes.io/infra: ''}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
  volumes:
  - name: prometheus-k8s-db
    persistentVolumeClaim: {claimName: prometheus-k8s-db-prometheus-k8s-0}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Pod
metadata:
  name: prometheus-k8s-1
  namespace: openshift-monitoring
  labels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: prometheus-k8s, controller: true}
spec:
  nodeName: infra-2
  containers:
  - {name: main, image: registry.example.com/main}
  nodeSelector: {node-role.kubernetes.io/infra: ''}
  tolerations:
  - {key: node-role.kubernetes.io/infra, operator: Exists}
  volumes:
  - name: prometheus-k8s-db
    persistentVolumeClaim: {claimName: prometheus-k8s-db-prometheus-k8s-1}
status:
  phase: Running
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: prometheus-k8s-db-prometheus-k8s-0, namespace: openshift-monitoring}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  volumeName: local-pv-0
status:
  phase: Bound
  accessModes: [ReadWriteOnce]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-pv-0}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: local
  claimRef: {namespace: openshift-monitoring, name: prometheus-k8s-db-prometheus-k8s-0}
  local: {path: /mnt/local/local-pv-0}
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
metadata: {name: prometheus-k8s-db-prometheus-k8s-1, namespace: openshift-monitoring}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: local
  volumeName: local-pv-1
status:
  phase: Bound
  accessModes: [ReadWriteOnce]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: local-pv-1}
spec:
  capacity: {storage: 100Gi}
  accessModes: [ReadWriteOnce]
  storageClassName: local
  claimRef: {namespace: openshift-monitoring, name: prometheus-k8s-db-prometheus-k8s-1}
  local: {path: /mnt/local/local-pv-1}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [infra-2]
status: {phase: Bound}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: prometheus-k8s, namespace: openshift-monitoring}
spec:
  minAvailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: prometheus, prometheus: k8s}
status: {currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1, expectedPods: 2}
