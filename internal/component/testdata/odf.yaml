apiVersion: ocs.openshift.io/v1
kind: StorageCluster
metadata: {namespace: openshift-storage, name: ocs-storagecluster}
spec: {}
---
apiVersion: csi.ceph.io/v1
kind: Driver
metadata: {namespace: openshift-storage, name: openshift-storage.rbd.csi.ceph.com}
spec: {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-storage, name: openshift-storage.rbd.csi.ceph.com-nodeplugin}
