package component

// By default the webhook runs on the control plane, so moving it frees no capacity on the workers.
var _ = register(Component{
	Name: "resource-override", Title: "Cluster Resource Override", Order: 18,
	Exemption: Exemption{Class: ExemptAgent, Namespaces: []string{"clusterresourceoverride-operator"}},
	resources: []configResource{{
		name: "webhook", defaultObject: "cluster",
		kind: clusterScoped("operator.autoscaling.openshift.io/v1", "ClusterResourceOverride", "clusterresourceoverrides"),
		version: versionSource{
			operators: []string{"clusterresourceoverride", "clusterresourceoverride-operator"}, fallback: openShiftVersion,
		},
		// The webhook runs in its operator's namespace, which can be any namespace, so workloadNamespace is not set.
		fields: []fieldSpec{{
			path: "spec.deploymentOverrides", workloads: named("clusterresourceoverride"), minVersion: since("4.17"),
		}},
	}},
})
