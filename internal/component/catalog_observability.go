package component

const observabilityPackage = "cluster-observability-operator"

var observabilityVersion = versionSource{
	product: "the Cluster Observability Operator", operators: []string{observabilityPackage, "observability-operator"},
}

// A Prometheus without a PersistentVolumeClaim loses its metrics when it moves, so the plan reports the risk `pod-data-loss`.
// Alertmanager cannot have a claim, so the plan warns that Alertmanager's silences are lost.
var _ = register(Component{
	Name: "observability", Title: "Cluster Observability Operator", Order: 13,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"monitoring.rhobs", "observability.openshift.io", "perses.dev"},
		Labels:     []string{"app.kubernetes.io/managed-by=observability-operator"},
		Namespaces: []string{"openshift-cluster-observability-operator"},
	},
	packages: []string{observabilityPackage},
	resources: []configResource{{
		name: "stack", kind: namespaced("monitoring.rhobs/v1alpha1", "MonitoringStack", "monitoringstacks"),
		version: observabilityVersion, when: hasNoOwner, keepIfPinned: true,
		fields: []fieldSpec{{
			path: "spec", workloads: named("prometheus-NAME", "alertmanager-NAME"), minVersion: since("0.3.5"),
			localData: messageIf(not(isSet("spec.prometheusConfig.persistentVolumeClaim")),
				"Prometheus has no persistentVolumeClaim, and keeps its metrics in an emptyDir"),
		}},
		customize: func(o configObject, in *Instance) {
			in.Disruption.DataVolumes = []string{"prometheus-" + o.GetName() + "-db"}
			in.Disruption.MonitoringData = named("alertmanager-NAME")(o)
			in.Disruption.ScratchVolumes = []string{"alertmanager-*"}
		},
	}},
})
