# Situation: ACS keeps its database in a directory on worker-0, and a selector holds the pod there.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/acs-database-on-host.yaml -f testdata/cases/addons/acs-database-on-host.layout.yaml
# Expected: The plan is blocked or warns that the data stays behind, or it leaves the database where it is.
apiVersion: v1
kind: Namespace
metadata: {name: stackrox}
---
apiVersion: platform.stackrox.io/v1alpha1
kind: Central
metadata: {name: stackrox-central-services, namespace: stackrox}
spec:
  central:
    db:
      nodeSelector: {kubernetes.io/hostname: worker-0}
      persistence: {hostPath: {path: /var/lib/stackrox-db}}
status: {productVersion: 4.10.0}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: central
  namespace: stackrox
  labels: {app: central}
  ownerReferences: [{apiVersion: platform.stackrox.io/v1alpha1, kind: Central, name: stackrox-central-services, controller: true}]
spec:
  replicas: 1
  selector: {matchLabels: {app: central}}
  template:
    metadata: {labels: {app: central}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: central-5d8f-0
  namespace: stackrox
  labels: {app: central, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: central-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: central-db
  namespace: stackrox
  labels: {app: central-db}
  ownerReferences: [{apiVersion: platform.stackrox.io/v1alpha1, kind: Central, name: stackrox-central-services, controller: true}]
spec:
  replicas: 1
  selector: {matchLabels: {app: central-db}}
  template:
    metadata: {labels: {app: central-db}}
    spec:
      containers: [{name: main, image: "registry.example.com/main"}]
      nodeSelector: {kubernetes.io/hostname: worker-0}
      volumes: [{name: disk, hostPath: {path: /var/lib/stackrox-db}}]
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: central-db-5d8f-0
  namespace: stackrox
  labels: {app: central-db, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: central-db-5d8f, controller: true}]
spec:
  nodeName: worker-0
  containers: [{name: main, image: "registry.example.com/main"}]
  nodeSelector: {kubernetes.io/hostname: worker-0}
  volumes: [{name: disk, hostPath: {path: /var/lib/stackrox-db}}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
