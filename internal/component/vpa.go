package component

import "github.com/infranodes/oc-infra/internal/cluster"

// It runs on the control plane unless told otherwise, so moving it frees no worker.
var vpa = declare(product{
	name: "vpa", title: "Vertical Pod Autoscaler",
	settings: []setting{{
		qualifier: "controllers", usual: "openshift-vertical-pod-autoscaler/default",
		kind: cluster.Custom("autoscaling.openshift.io", "v1", "VerticalPodAutoscalerController", "verticalpodautoscalercontrollers").In(""),
		version: versionSource{
			product: "the Vertical Pod Autoscaler", operators: []string{"vertical-pod-autoscaler", "verticalpodautoscaler"}, fallback: openShiftVersion,
		},
		blocks: []block{
			{at: "spec.deploymentOverrides.admission", workloads: named("vpa-admission-plugin-NAME"), needs: since("4.16")},
			{at: "spec.deploymentOverrides.recommender", workloads: named("vpa-recommender-NAME"), needs: since("4.16")},
			{at: "spec.deploymentOverrides.updater", workloads: named("vpa-updater-NAME"), needs: since("4.16")},
		},
	}},
})
