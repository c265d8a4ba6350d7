package component

// The eBPF agent already tolerates every taint. The processor moves only in the Kafka and Service deployment models,
// because in the Direct model it runs beside each agent.
var _ = register(Component{
	Name: "network-observability", Title: "Network Observability", Order: 12,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"flows.netobserv.io/FlowCollector"},
		Labels:       []string{"app=netobserv-ebpf-agent", "app=flowlogs-pipeline", "app=netobserv-plugin"},
		Repositories: []string{"registry.redhat.io/network-observability/"}, Namespaces: []string{"openshift-netobserv-operator"},
	},
	namespaces: []string{"netobserv"},
	packages:   []string{"netobserv-operator"},
	resources: []configResource{{
		name: "flows", kind: clusterScoped("flows.netobserv.io/v1beta2", "FlowCollector", "flowcollectors"), defaultObject: "cluster",
		version:            versionSource{operators: []string{"netobserv-operator", "network-observability-operator"}},
		workloadNamespace:  valueOr("spec.namespace", "netobserv"),
		extraSnapshotPaths: []string{"spec.namespace", "spec.deploymentModel"},
		fields: []fieldSpec{
			{path: "spec.consolePlugin.advanced.scheduling", workloads: named("netobserv-plugin"), minVersion: since("1.6")},
			{
				path: "spec.processor.advanced.scheduling", workloads: named("flowlogs-pipeline", "flowlogs-pipeline-transformer"),
				when: valueIs("spec.deploymentModel", "Kafka", "Service"), minVersion: since("1.6"),
			},
		},
	}},
})
