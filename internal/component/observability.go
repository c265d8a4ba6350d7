package component

import "github.com/infranodes/oc-infra/internal/cluster"

const observabilityPackage = "cluster-observability-operator"

var observabilityVersion = versionSource{product: "the Cluster Observability Operator", operators: []string{observabilityPackage, "observability-operator"}}

var observability = declare(product{
	name: "observability", title: "Cluster Observability Operator",
	packages: []string{observabilityPackage},
	settings: []setting{{
		qualifier: "stack", version: observabilityVersion, when: hasNoOwner,
		kind: cluster.Custom("monitoring.rhobs", "v1alpha1", "MonitoringStack", "monitoringstacks").In(""),
		blocks: []block{{
			at: "spec", workloads: named("prometheus-NAME", "alertmanager-NAME"), needs: since("0.3.5"),
			localData: describeIf(func(o object) bool { return !o.has("spec.prometheusConfig.persistentVolumeClaim") },
				"Prometheus has no persistentVolumeClaim, and keeps its metrics in an emptyDir"),
		}},
		adjust: func(o object, in *Instance) {
			in.KeepIfPinned = true
			// Prometheus can be given a claim, and Alertmanager cannot.
			in.Disruption = DisruptionRisk{
				DataVolumes:    []string{"prometheus-" + o.GetName() + "-db"},
				MonitoringData: named("alertmanager-NAME")(o), ScratchVolumes: []string{"alertmanager-*"},
			}
		},
	}},
})
