package main

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
)

const (
	platformNamespace = "openshift-monitoring"
	userNamespace     = "openshift-user-workload-monitoring"
	appPrefix         = "app.kubernetes.io/"
	volumeSize        = "40Gi"
)

const platformConfig = `# Settings for the shop cluster's own monitoring.
enableUserWorkload: true
prometheusK8s:
  retention: 15d # two weekly sales, and a day to compare them
  volumeClaimTemplate: &storage
    spec:
      storageClassName: ` + storageClass + `
      resources:
        requests:
          storage: ` + volumeSize + `
alertmanagerMain:
  # Silences must outlive a restart.
  volumeClaimTemplate: *storage
`

const userConfig = `# Application metrics are only kept long enough to alert on.
prometheus:
  retention: 24h
`

func monitoring() []object {
	return slices.Concat(platformMonitoring(), userMonitoring())
}

func platformMonitoring() []object {
	const ns = platformNamespace
	objects := slices.Concat(
		[]object{named(ns, "cluster-monitoring-config", &corev1.ConfigMap{Data: stringMap{"config.yaml": platformConfig}})},
		monitoringWorkload(ns, "cluster-monitoring-operator", "", "10m", "75Mi", masterA).onMasters().deployment(),
		monitoringWorkload(ns, "prometheus-operator", "controller", "6m", "165Mi", masterB).onMasters().deployment(),
		monitoringWorkload(ns, "kube-state-metrics", "exporter", "4m", "110Mi", workerC1).deployment(),
		monitoringWorkload(ns, "openshift-state-metrics", "exporter", "3m", "72Mi", workerC2).deployment(),
		monitoringWorkload(ns, "telemeter-client", "telemetry-metrics-collector", "3m", "70Mi", workerA2).deployment(),
	)
	for _, w := range []workload{
		monitoringWorkload(ns, "prometheus-operator-admission-webhook", "", "5m", "30Mi", workerA1, workerC1),
		monitoringWorkload(ns, "metrics-server", "metrics-server", "1m", "40Mi", workerB1, workerC2),
		monitoringWorkload(ns, "monitoring-plugin", "monitoring-plugin", "10m", "50Mi", workerA2, workerB2),
	} {
		objects = append(objects, w.deployment()...)
		objects = append(objects, w.minAvailableBudget(w.name))
	}

	querier := monitoringWorkload(ns, "thanos-query", "query-layer", "15m", "87Mi", workerB2, workerC1).
		withInstance("thanos-querier", "thanos-querier")
	prometheus := monitoringWorkload(ns, "prometheus", "prometheus", "75m", "1099Mi", workerA1, workerB1).asPrometheusOperand("k8s")
	alertmanager := monitoringWorkload(ns, "alertmanager", "alert-router", "9m", "120Mi", workerA2, workerB2).asPrometheusOperand("main")
	return slices.Concat(objects,
		querier.deployment(),
		prometheus.statefulSet("prometheus-operated", appsv1.ParallelPodManagement, claimTemplate("prometheus-k8s-db", volumeSize)),
		alertmanager.statefulSet("alertmanager-operated",
			appsv1.ParallelPodManagement, claimTemplate("alertmanager-main-db", volumeSize)),
		[]object{
			querier.minAvailableBudget("thanos-querier-pdb"),
			prometheus.minAvailableBudget(prometheus.name),
			alertmanager.maxUnavailableBudget(alertmanager.name),
		},
	)
}

func userMonitoring() []object {
	const ns = userNamespace
	prometheus := monitoringWorkload(ns, "prometheus", "prometheus", "11m", "87Mi", workerA1, workerC2).asPrometheusOperand("user-workload")
	prometheus.pod.Volumes = emptyDir("prometheus-user-workload-db")
	ruler := monitoringWorkload(ns, "thanos-ruler", "", "4m", "58Mi", workerB1, workerC1).asPrometheusOperand("user-workload")
	ruler.pod.Volumes = emptyDir("thanos-ruler-user-workload-data")
	return slices.Concat(
		[]object{
			named("", userCritical, &schedulingv1.PriorityClass{Value: priorities[userCritical]}),
			named(ns, "user-workload-monitoring-config", &corev1.ConfigMap{Data: stringMap{"config.yaml": userConfig}}),
		},
		monitoringWorkload(ns, "prometheus-operator", "controller", "2m", "27Mi", masterC).onMasters().deployment(),
		prometheus.statefulSet("prometheus-operated", appsv1.ParallelPodManagement, nil),
		ruler.statefulSet("thanos-ruler-operated", appsv1.ParallelPodManagement, nil),
		[]object{prometheus.minAvailableBudget(prometheus.name), ruler.minAvailableBudget(ruler.name)},
	)
}

// monitoringWorkload returns a workload as the monitoring operator creates it: its replicas never share a node, and are
// replaced one at a time.
func monitoringWorkload(namespace, app, component, cpu, memory string, runsOn ...host) workload {
	w := workload{
		namespace: namespace, name: app, runsOn: runsOn,
		selector: stringMap{appPrefix + "name": app, appPrefix + "part-of": platformNamespace},
		pod:      platformPod(app, cpu, memory, clusterCritical),
	}
	if component != "" {
		w.selector[appPrefix+"component"] = component
	}
	if namespace == userNamespace {
		w.pod.PriorityClassName = userCritical
	}
	if len(runsOn) > 1 {
		w.pod.Affinity = onePerNode(labelSelector(w.selector))
		w.maxUnavailable = "1"
	}
	return w
}

// withInstance renames a replicated workload whose name differs from its app.kubernetes.io/name label, and adds the instance
// label.
func (w workload) withInstance(name, instance string) workload {
	w.name = name
	w.selector = merge(w.selector, stringMap{appPrefix + "instance": instance})
	w.pod.Affinity = onePerNode(labelSelector(w.selector))
	return w
}

// asPrometheusOperand names and labels a workload as the Prometheus operator does.
func (w workload) asPrometheusOperand(instance string) workload {
	w.labels = stringMap{w.name: instance, appPrefix + "managed-by": "prometheus-operator"}
	return w.withInstance(w.name+"-"+instance, instance)
}

func (w workload) onMasters() workload {
	w.pod.NodeSelector = merge(linuxSelector, stringMap{masterRole: ""})
	w.pod.Tolerations = tolerate(masterRole, corev1.TaintEffectNoSchedule)
	return w
}
