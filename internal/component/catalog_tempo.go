package component

import (
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var tempoVersion = versionSource{
	product: "the Tempo operator", field: "status.operatorVersion", operators: []string{"tempo-product", "tempo-operator"},
}

// A TempoMonolithic that keeps its traces in memory loses them when it moves, so the plan reports the risk `pod-data-loss`.
var _ = register(Component{
	Name: "tempo", Title: "Tempo", Order: 20,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"tempo.grafana.com"}, Labels: []string{"app.kubernetes.io/managed-by=tempo-operator"},
	},
	packages: []string{"tempo-product"},
	resources: []configResource{
		{
			name: "stack", kind: namespaced("tempo.grafana.com/v1alpha1", "TempoStack", "tempostacks"),
			version: tempoVersion, skip: skipIfOwned, keepIfPinned: true,
			extraSnapshotPaths: []string{"spec.template.gateway.enabled"},
			fields: []fieldSpec{
				{path: "spec.template.compactor", workloads: tempoWorkload("-compactor")},
				{
					path: "spec.template.distributor.component", workloads: tempoWorkload("-distributor"),
					minVersion: sinceOrUnknown("0.6"),
				},
				{
					path: "spec.template.gateway.component", workloads: tempoWorkload("-gateway"),
					when: isTrue("spec.template.gateway.enabled"),
				},
				{path: "spec.template.ingester", workloads: tempoWorkload("-ingester")},
				{
					path: "spec.template.metricsGenerator.component", workloads: tempoWorkload("-metrics-generator"),
					onlyIfWorkloadExists: true, minVersion: sinceOrUnknown("0.22"),
				},
				{path: "spec.template.querier", workloads: tempoWorkload("-querier")},
				{path: "spec.template.queryFrontend.component", workloads: tempoWorkload("-query-frontend")},
			},
		},
		{
			name: "monolithic", kind: namespaced("tempo.grafana.com/v1alpha1", "TempoMonolithic", "tempomonolithics"),
			version: tempoVersion, skip: skipIfOwned, keepIfPinned: true,
			disruption:         DisruptionRisk{DataVolumes: []string{"tempo-storage"}},
			extraSnapshotPaths: []string{"spec.management", "spec.storage.traces.backend"},
			fields: []fieldSpec{{
				path: "spec", workloads: tempoWorkload(""), minVersion: sinceOrUnknown("0.9"),
				localData: messageIf(valueIs("spec.storage.traces.backend", "memory", ""), "Tempo keeps its traces in memory"),
			}},
			customize: func(o configObject, in *Instance) { in.Unmanaged = o.stringAt("spec.management") == "Unmanaged" },
		},
	},
})

func tempoWorkload(suffix string) workloadFinder {
	return func(o configObject) []cluster.Ref {
		return named("tempo-" + strings.ReplaceAll(o.GetName(), ".", "-") + suffix)(o)
	}
}
