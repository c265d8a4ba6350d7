apiVersion: logging.openshift.io/v1
kind: ClusterLogging
metadata: {namespace: openshift-logging, name: instance}
spec: {collection: {type: vector}, logStore: {type: elasticsearch, elasticsearch: {nodeCount: 1}}, visualization: {type: kibana, kibana: {replicas: 1}}}
---
apiVersion: observability.openshift.io/v1
kind: ClusterLogForwarder
metadata: {namespace: openshift-logging, name: audit}
spec: {serviceAccount: {name: collector}}
---
apiVersion: logging.openshift.io/v1alpha1
kind: LogFileMetricExporter
metadata: {namespace: openshift-logging, name: instance}
spec: {}
---
apiVersion: loki.grafana.com/v1
kind: LokiStack
metadata: {namespace: openshift-logging, name: logging-loki}
spec: {size: 1x.small, template: {ingester: {replicas: 3}}}
---
apiVersion: observability.openshift.io/v1alpha1
kind: UIPlugin
metadata: {name: logging}
spec: {type: Logging}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-logging, name: collector}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-logging, name: audit}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: openshift-logging, name: logfilesmetricexporter}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: openshift-logging
  name: elasticsearch-cdm-1
  labels: {component: elasticsearch}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-logging, name: kibana}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: openshift-logging, name: logging-loki-ingester}
---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: openshift-logging, name: logging-loki-query-frontend}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: observability
  name: logging
  ownerReferences: [{apiVersion: observability.openshift.io/v1alpha1, kind: UIPlugin, name: logging}]
---
# This Deployment has the name of the UIPlugin but does not belong to it, so it must not be waited for.
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: logging}
---
# The label olm.owner gives the operator's version.
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: operators
  name: observability-operator
  labels: {olm.owner: cluster-observability-operator.v1.2.0}
