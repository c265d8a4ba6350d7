# The lab serves a kind if its input has an object of it. PrometheusRule is left out, to test a kind that is not served.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: example, namespace: default}
