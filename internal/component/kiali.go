package component

import (
	"cmp"

	"github.com/infranodes/oc-infra/internal/cluster"
)

var kialis = cluster.Custom("kiali.io", "v1alpha1", "Kiali", "kialis").In("")

var kiali = declare(product{
	name: "kiali", title: "Kiali",
	packages: []string{"kiali-ossm"},
	settings: []setting{{
		qualifier: "server", kind: kialis, usual: "istio-system/kiali", refuse: refuseIfOwned,
		when:   func(o object) bool { return !isTrue("spec.deployment.remote_cluster_resources_only")(o) },
		blocks: []block{{at: "spec.deployment", selectorKey: "node_selector", workloads: kialiServer}},
	}},
})

func kialiServer(o object) []cluster.Ref {
	o.home = cmp.Or(o.text("spec.deployment.namespace"), o.GetNamespace())
	return named(cmp.Or(o.text("spec.deployment.instance_name"), "kiali"))(o)
}
