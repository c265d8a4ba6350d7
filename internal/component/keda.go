package component

import "github.com/infranodes/oc-infra/internal/cluster"

var keda = declare(product{
	name: "keda", title: "Custom Metrics Autoscaler",
	namespaces: []string{"openshift-keda"},
	packages:   []string{"openshift-custom-metrics-autoscaler-operator"},
	settings: []setting{{
		qualifier: "controllers", usual: "openshift-keda/keda",
		kind:    cluster.Custom("keda.sh", "v1alpha1", "KedaController", "kedacontrollers").In(""),
		version: versionSource{product: "KEDA", field: "status.version", operators: []string{"openshift-custom-metrics-autoscaler-operator"}},
		blocks: []block{
			{at: "spec.operator", workloads: named("keda-operator"), needs: unlessBefore("2.7")},
			{at: "spec.metricsServer", workloads: named("keda-metrics-apiserver"), needs: unlessBefore("2.7")},
			{at: "spec.admissionWebhooks", workloads: named("keda-admission"), ifRunning: true, needs: unlessBefore("2.10")},
		},
	}},
})
