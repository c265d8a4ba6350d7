apiVersion: operator.open-cluster-management.io/v1
kind: MultiClusterHub
metadata: {namespace: open-cluster-management, name: multiclusterhub}
spec: {}
---
apiVersion: multicluster.openshift.io/v1
kind: MultiClusterEngine
metadata: {name: multiclusterengine}
spec: {}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: open-cluster-management, name: acm}
spec: {name: advanced-cluster-management, source: redhat-operators, sourceNamespace: openshift-marketplace}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {namespace: multicluster-engine, name: mce}
spec: {name: multicluster-engine, source: redhat-operators, sourceNamespace: openshift-marketplace}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: open-cluster-management
  name: console
  labels: {installer.name: multiclusterhub}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: multicluster-engine
  name: ocm-controller
  labels: {backplaneconfig.name: multiclusterengine}
