package component

import (
	"cmp"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// The eBPF agent tolerates every taint as it is.
var netObserv = declare(product{
	name: "network-observability", title: "Network Observability",
	namespaces: []string{"netobserv"},
	packages:   []string{"netobserv-operator"},
	settings: []setting{{
		qualifier: "flows", usual: "cluster",
		kind:    cluster.Custom("flows.netobserv.io", "v1beta2", "FlowCollector", "flowcollectors"),
		version: versionSource{product: "Network Observability", operators: []string{"netobserv-operator", "network-observability-operator"}},
		home:    func(o object) string { return cmp.Or(o.text("spec.namespace"), "netobserv") },
		blocks: []block{
			{at: "spec.consolePlugin.advanced.scheduling", workloads: named("netobserv-plugin"), needs: since("1.6")},
			// In the Direct model there is a processor beside each agent.
			{
				at: "spec.processor.advanced.scheduling", when: is("spec.deploymentModel", "Kafka", "Service"),
				workloads: named("flowlogs-pipeline", "flowlogs-pipeline-transformer"), needs: since("1.6"),
			},
		},
	}},
})
