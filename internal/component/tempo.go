package component

import (
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const tempoGroup = "tempo.grafana.com"

var tempoVersion = versionSource{product: "the Tempo operator", field: "status.operatorVersion", operators: []string{"tempo-product", "tempo-operator"}}

var tempo = declare(product{
	name: "tempo", title: "Tempo",
	packages: []string{"tempo-product"},
	settings: []setting{
		{
			qualifier: "stack", version: tempoVersion, refuse: refuseIfOwned,
			kind: cluster.Custom(tempoGroup, "v1alpha1", "TempoStack", "tempostacks").In(""),
			blocks: []block{
				{at: "spec.template.compactor", workloads: tempoWorkload("-compactor")},
				{at: "spec.template.distributor.component", workloads: tempoWorkload("-distributor"), needs: unlessBefore("0.6")},
				{at: "spec.template.gateway.component", workloads: tempoWorkload("-gateway"), when: isTrue("spec.template.gateway.enabled")},
				{at: "spec.template.ingester", workloads: tempoWorkload("-ingester")},
				{at: "spec.template.metricsGenerator.component", workloads: tempoWorkload("-metrics-generator"), ifRunning: true, needs: unlessBefore("0.22")},
				{at: "spec.template.querier", workloads: tempoWorkload("-querier")},
				{at: "spec.template.queryFrontend.component", workloads: tempoWorkload("-query-frontend")},
			},
			adjust: func(_ object, in *Instance) { in.KeepIfPinned = true },
		},
		{
			qualifier: "monolithic", version: tempoVersion, refuse: refuseIfOwned,
			kind: cluster.Custom(tempoGroup, "v1alpha1", "TempoMonolithic", "tempomonolithics").In(""),
			blocks: []block{{
				at: "spec", workloads: tempoWorkload(""), needs: unlessBefore("0.9"),
				localData: describeIf(is("spec.storage.traces.backend", "memory", ""), "Tempo keeps its traces in memory"),
			}},
			adjust: func(o object, in *Instance) {
				in.KeepIfPinned, in.Unmanaged = true, o.text("spec.management") == "Unmanaged"
				in.Disruption.DataVolumes = []string{"tempo-storage"}
			},
		},
	},
})

func tempoWorkload(suffix string) finder {
	return func(o object) []cluster.Ref {
		return named("tempo-" + strings.ReplaceAll(o.GetName(), ".", "-") + suffix)(o)
	}
}
