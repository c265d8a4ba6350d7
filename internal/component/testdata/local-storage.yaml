apiVersion: local.storage.openshift.io/v1
kind: LocalVolume
metadata: {namespace: openshift-local-storage, name: disks}
spec: {storageClassDevices: [{storageClassName: local, devicePaths: [/dev/sdb]}]}
---
apiVersion: local.storage.openshift.io/v1alpha1
kind: LocalVolumeSet
metadata: {namespace: openshift-local-storage, name: fast}
spec: {storageClassName: fast, nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: cluster.ocs.openshift.io/openshift-storage, operator: Exists}]}]}}
---
apiVersion: local.storage.openshift.io/v1alpha1
kind: LocalVolumeDiscovery
metadata: {namespace: openshift-local-storage, name: auto-discover-devices}
spec: {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-local-storage, name: diskmaker-manager}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-local-storage, name: diskmaker-discovery}
