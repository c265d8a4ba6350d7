package component

import (
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var openTelemetryCollectors = cluster.Custom("opentelemetry.io", "v1beta1", "OpenTelemetryCollector", "opentelemetrycollectors").In("")

// A collector in sidecar mode runs in the application's pods, and the operator refuses tolerations for it.
var openTelemetry = declare(product{
	name: "opentelemetry", title: "OpenTelemetry",
	packages: []string{"opentelemetry-product"},
	settings: []setting{
		{
			qualifier: "agent", kind: openTelemetryCollectors, agent: true, refuse: refuseIfOwned,
			when:   is("spec.mode", "daemonset"),
			blocks: []block{{at: "spec", workloads: openTelemetryWorkload("collector")}},
		},
		{
			qualifier: "collector", kind: openTelemetryCollectors, refuse: refuseIfOwned,
			when:   is("spec.mode", "", "deployment", "statefulset"),
			blocks: []block{{at: "spec", workloads: openTelemetryWorkload("collector")}},
			adjust: func(_ object, in *Instance) { in.KeepIfPinned = true },
		},
		{
			qualifier: "target-allocator", kind: openTelemetryCollectors, refuse: refuseIfOwned,
			when:   isTrue("spec.targetAllocator.enabled"),
			blocks: []block{{at: "spec.targetAllocator", workloads: openTelemetryWorkload("targetallocator")}},
			adjust: func(_ object, in *Instance) { in.KeepIfPinned = true },
		},
	},
})

// openTelemetryWorkload allows for the operator making a DNS label of the name.
func openTelemetryWorkload(role string) finder {
	return func(o object) []cluster.Ref {
		name := strings.ReplaceAll(o.GetName(), ".", "-")
		return named(name[:min(len(name), 62-len(role))] + "-" + role)(o)
	}
}
