apiVersion: oadp.openshift.io/v1alpha1
kind: DataProtectionApplication
metadata: {namespace: openshift-adp, name: backup}
spec: {configuration: {nodeAgent: {enable: true}, velero: {}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-adp, name: node-agent}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-adp, name: velero}
