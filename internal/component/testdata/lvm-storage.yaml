apiVersion: lvm.topolvm.io/v1alpha1
kind: LVMCluster
metadata: {namespace: openshift-lvm-storage, name: lvms}
spec: {storage: {deviceClasses: [{name: vg1}]}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-lvm-storage, name: vg-manager}
