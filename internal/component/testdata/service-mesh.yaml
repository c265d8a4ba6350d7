apiVersion: maistra.io/v2
kind: ServiceMeshControlPlane
metadata: {namespace: istio-system, name: basic}
spec: {gateways: {ingress: {runtime: {pod: {nodeSelector: {kubernetes.io/os: linux}}}}}}
---
apiVersion: sailoperator.io/v1
kind: Istio
metadata: {name: default}
spec: {namespace: mesh}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: istio-system, name: istiod-basic}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: istio-system, name: istio-ingressgateway}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: mesh, name: istiod}
