apiVersion: keda.sh/v1alpha1
kind: KedaController
metadata: {namespace: openshift-keda, name: keda}
spec: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-keda, name: keda-operator}
