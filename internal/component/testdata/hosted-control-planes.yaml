apiVersion: hypershift.openshift.io/v1beta1
kind: HostedCluster
metadata: {namespace: clusters, name: tenant}
spec: {}
status: {version: {desired: {version: 4.19.3}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: clusters-tenant, name: kube-apiserver}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: clusters-tenant, name: etcd}
