# Situation: A Ceph OSD of community Rook runs on infra-2. The cluster has no OpenShift Data Foundation, and the terms
#   do not cover a third party's full product.
# Run: oc-infra audit --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/community-rook-exempt.yaml
# Expected: infra-2 is billable or unknown.
apiVersion: v1
kind: Namespace
metadata: {name: rook-ceph}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rook-ceph-osd-0
  namespace: rook-ceph
  labels: {app: rook-ceph-osd, rook_cluster: rook-ceph}
  ownerReferences: [{apiVersion: ceph.rook.io/v1, kind: CephCluster, name: rook-ceph, controller: true}]
spec:
  replicas: 1
  selector: {matchLabels: {app: rook-ceph-osd, rook_cluster: rook-ceph}}
  template:
    metadata: {labels: {app: rook-ceph-osd, rook_cluster: rook-ceph}}
    spec:
      containers: [{name: main, image: "quay.io/ceph/ceph:v19.2.3"}]
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: rook-ceph-osd-0-5d8f-0
  namespace: rook-ceph
  labels: {app: rook-ceph-osd, rook_cluster: rook-ceph, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: rook-ceph-osd-0-5d8f, controller: true}]
spec:
  nodeName: infra-2
  containers: [{name: main, image: "quay.io/ceph/ceph:v19.2.3"}]
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
