apiVersion: fileintegrity.openshift.io/v1alpha1
kind: FileIntegrity
metadata: {namespace: openshift-file-integrity, name: all}
spec: {}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-file-integrity, name: aide-all}
