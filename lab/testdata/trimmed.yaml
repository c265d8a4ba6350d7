# The least that the lab can load. There is no Namespace, ReplicaSet, CRD, UID or image.
apiVersion: v1
kind: NodeList
items:
- metadata: {name: kept}
- metadata: {name: dropped}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: site, namespace: web}
spec:
  selector: {matchLabels: {app: site}}
  template:
    metadata: {labels: {app: site}}
    spec: {containers: [{name: site}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: site-5d8f-a
  namespace: web
  labels: {app: site, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: site-5d8f, controller: true}]
spec: {nodeName: kept, containers: [{name: site}]}
---
apiVersion: v1
kind: Pod
metadata: {name: goes-with-its-node, namespace: web}
spec: {nodeName: dropped, containers: [{name: site}]}
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: one, namespace: web}
