apiVersion: operator.openshift.io/v1alpha1
kind: CertManager
metadata: {name: cluster}
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: cert-manager, name: cert-manager}
---
# The label olm.owner gives the operator's version.
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: operators
  name: cert-manager-operator
  labels: {olm.owner: cert-manager-operator.v1.17.0}
