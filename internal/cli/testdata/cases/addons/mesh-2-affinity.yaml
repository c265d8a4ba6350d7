# Situation: A Service Mesh 2 control plane has finished its move. Its operator turns the selector into node affinity,
#   so the gateway's pods have no nodeSelector. They are Ready, one on each infra node, and too large for a fourth to
#   fit.
# Run: oc-infra plan --from testdata/cases/field/base/hand-built.yaml --from testdata/cases/addons/mesh-2-affinity.yaml -f testdata/cases/addons/mesh-2-affinity.layout.yaml
# Expected: A Ready plan that leaves the mesh alone, as there is when the pods have the same term as a nodeSelector.
apiVersion: v1
kind: Namespace
metadata: {name: istio-system}
---
apiVersion: maistra.io/v2
kind: ServiceMeshControlPlane
metadata: {name: basic, namespace: istio-system}
spec:
  version: v2.5
  runtime:
    defaults:
      pod:
        nodeSelector: {node-role.kubernetes.io/infra: ""}
        tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: istio-ingressgateway
  namespace: istio-system
  labels: {app: istio-ingressgateway, maistra-control-plane: istio-system}
spec:
  replicas: 3
  selector: {matchLabels: {app: istio-ingressgateway, maistra-control-plane: istio-system}}
  template:
    metadata: {labels: {app: istio-ingressgateway, maistra-control-plane: istio-system}}
    spec:
      containers: [{name: main, image: "registry.example.com/main", resources: {requests: {memory: 20Gi}}}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: node-role.kubernetes.io/infra, operator: In, values: [""]}]}]
      tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3}
---
apiVersion: v1
kind: Pod
metadata:
  name: istio-ingressgateway-5d8f-0
  namespace: istio-system
  labels: {app: istio-ingressgateway, maistra-control-plane: istio-system, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: istio-ingressgateway-5d8f, controller: true}]
spec:
  nodeName: infra-0
  containers: [{name: main, image: "registry.example.com/main", resources: {requests: {memory: 20Gi}}}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: node-role.kubernetes.io/infra, operator: In, values: [""]}]}]
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: istio-ingressgateway-5d8f-1
  namespace: istio-system
  labels: {app: istio-ingressgateway, maistra-control-plane: istio-system, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: istio-ingressgateway-5d8f, controller: true}]
spec:
  nodeName: infra-1
  containers: [{name: main, image: "registry.example.com/main", resources: {requests: {memory: 20Gi}}}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: node-role.kubernetes.io/infra, operator: In, values: [""]}]}]
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
---
apiVersion: v1
kind: Pod
metadata:
  name: istio-ingressgateway-5d8f-2
  namespace: istio-system
  labels: {app: istio-ingressgateway, maistra-control-plane: istio-system, pod-template-hash: 5d8f}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: istio-ingressgateway-5d8f, controller: true}]
spec:
  nodeName: infra-2
  containers: [{name: main, image: "registry.example.com/main", resources: {requests: {memory: 20Gi}}}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: node-role.kubernetes.io/infra, operator: In, values: [""]}]}]
  tolerations: [{key: node-role.kubernetes.io/infra, operator: Exists}]
status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}
