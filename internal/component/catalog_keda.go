package component

var _ = register(Component{
	Name: "keda", Title: "Custom Metrics Autoscaler", Order: 16,
	Exemption:  Exemption{Class: ExemptAgent, Owners: []string{"keda.sh/KedaController"}, Namespaces: []string{"openshift-keda"}},
	namespaces: []string{"openshift-keda"},
	packages:   []string{"openshift-custom-metrics-autoscaler-operator"},
	resources: []configResource{{
		name: "controllers", kind: namespaced("keda.sh/v1alpha1", "KedaController", "kedacontrollers"),
		defaultObject: "openshift-keda/keda", version: versionSource{product: "KEDA", field: "status.version"},
		fields: []fieldSpec{
			{path: "spec.operator", workloads: named("keda-operator"), minVersion: sinceOrUnknown("2.7")},
			{path: "spec.metricsServer", workloads: named("keda-metrics-apiserver"), minVersion: sinceOrUnknown("2.7")},
			{
				path: "spec.admissionWebhooks", workloads: named("keda-admission"),
				onlyIfWorkloadExists: true, minVersion: sinceOrUnknown("2.10"),
			},
		},
	}},
})
