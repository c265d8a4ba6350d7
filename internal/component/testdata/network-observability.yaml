apiVersion: flows.netobserv.io/v1beta2
kind: FlowCollector
metadata: {name: cluster}
spec: {deploymentModel: Direct}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: netobserv, name: netobserv-plugin}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: netobserv, name: flowlogs-pipeline}
---
# The label olm.owner gives the operator's version.
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: operators
  name: netobserv-controller-manager
  labels: {olm.owner: network-observability-operator.v1.9.0}
