package component

// By default the controllers run on the control plane, so moving them frees no capacity on the workers.
var _ = register(Component{
	Name: "vpa", Title: "Vertical Pod Autoscaler", Order: 17,
	Exemption: Exemption{Class: ExemptAgent, Namespaces: []string{"openshift-vertical-pod-autoscaler"}},
	resources: []configResource{{
		name: "controllers", defaultObject: "openshift-vertical-pod-autoscaler/default",
		kind:    namespaced("autoscaling.openshift.io/v1", "VerticalPodAutoscalerController", "verticalpodautoscalercontrollers"),
		version: versionSource{operators: []string{"vertical-pod-autoscaler", "verticalpodautoscaler"}, fallback: openShiftVersion},
		fields: []fieldSpec{
			{path: "spec.deploymentOverrides.admission", workloads: named("vpa-admission-plugin-NAME"), minVersion: since("4.16")},
			{path: "spec.deploymentOverrides.recommender", workloads: named("vpa-recommender-NAME"), minVersion: since("4.16")},
			{path: "spec.deploymentOverrides.updater", workloads: named("vpa-updater-NAME"), minVersion: since("4.16")},
		},
	}},
})
