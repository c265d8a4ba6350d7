apiVersion: tempo.grafana.com/v1alpha1
kind: TempoStack
metadata: {namespace: tracing, name: main}
spec: {template: {gateway: {enabled: true}}}
---
apiVersion: tempo.grafana.com/v1alpha1
kind: TempoMonolithic
metadata: {namespace: tracing, name: small}
spec: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: tracing, name: tempo-main-ingester}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: tracing, name: tempo-main-gateway}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: tracing, name: tempo-small}
