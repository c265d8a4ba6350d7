apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {namespace: tracing, name: gateway}
spec: {mode: statefulset, targetAllocator: {enabled: true}}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {namespace: tracing, name: node}
spec: {mode: daemonset}
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {namespace: tracing, name: injected}
spec: {mode: sidecar}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: tracing, name: gateway-collector}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: tracing, name: gateway-targetallocator}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: tracing, name: node-collector}
