package component

import (
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var openTelemetryCollectors = namespaced("opentelemetry.io/v1beta1", "OpenTelemetryCollector", "opentelemetrycollectors")

// A collector in `daemonset` mode is an agent. A collector in `sidecar` mode runs in the application's pods and is left
// alone: the operator rejects tolerations for it.
var _ = register(Component{
	Name: "opentelemetry", Title: "OpenTelemetry", Order: 21,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"opentelemetry.io/OpenTelemetryCollector", "opentelemetry.io/TargetAllocator"},
		Labels: []string{"app.kubernetes.io/managed-by=opentelemetry-operator"},
	},
	packages: []string{"opentelemetry-product"},
	resources: []configResource{
		{
			name: "agent", kind: openTelemetryCollectors, agent: true, skip: skipIfOwned,
			when: valueIs("spec.mode", "daemonset"), extraSnapshotPaths: []string{"spec.mode"},
			fields: []fieldSpec{{path: "spec", workloads: openTelemetryWorkload("collector")}},
		},
		{
			name: "collector", kind: openTelemetryCollectors, keepIfPinned: true, skip: skipIfOwned,
			when:   valueIs("spec.mode", "", "deployment", "statefulset"),
			fields: []fieldSpec{{path: "spec", workloads: openTelemetryWorkload("collector")}},
		},
		{
			name: "target-allocator", kind: openTelemetryCollectors, keepIfPinned: true, skip: skipIfOwned,
			when: isTrue("spec.targetAllocator.enabled"), extraSnapshotPaths: []string{"spec.targetAllocator.enabled"},
			fields: []fieldSpec{{path: "spec.targetAllocator", workloads: openTelemetryWorkload("targetallocator")}},
		},
	},
})

// openTelemetryWorkload finds NAME-ROLE, which the operator turns into a DNS label of at most 63 characters.
func openTelemetryWorkload(role string) workloadFinder {
	const maxDNSLabelLength = 63
	return func(o configObject) []cluster.Ref {
		name := strings.ReplaceAll(o.GetName(), ".", "-")
		suffix := "-" + role
		maxNameLength := maxDNSLabelLength - len(suffix)
		return named(name[:min(len(name), maxNameLength)] + suffix)(o)
	}
}
