package component

import (
	"cmp"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var kialis = namespaced("kiali.io/v1alpha1", "Kiali", "kialis")

var _ = register(Component{
	Name: "kiali", Title: "Kiali", Order: 22,
	Exemption: Exemption{Class: ExemptProduct, Owners: []string{"kiali.io"}, Labels: []string{"app.kubernetes.io/part-of=kiali"}},
	packages:  []string{"kiali-ossm"},
	resources: []configResource{{
		name: "server", kind: kialis, defaultObject: "istio-system/kiali", skip: skipIfOwned,
		when: not(isTrue("spec.deployment.remote_cluster_resources_only")),
		extraSnapshotPaths: []string{
			"spec.deployment.namespace", "spec.deployment.instance_name", "spec.deployment.remote_cluster_resources_only",
		},
		fields: []fieldSpec{{path: "spec.deployment", selectorKey: "node_selector", workloads: kialiServer}},
	}},
})

func kialiServer(o configObject) []cluster.Ref {
	o.workloadNamespace = cmp.Or(o.stringAt("spec.deployment.namespace"), o.GetNamespace())
	return named(cmp.Or(o.stringAt("spec.deployment.instance_name"), "kiali"))(o)
}
