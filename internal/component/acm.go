package component

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	hubPackage      = "advanced-cluster-management"
	enginePackage   = "multicluster-engine"
	engineNamespace = "multicluster-engine"
)

var (
	hubs    = cluster.Custom("operator.open-cluster-management.io", "v1", "MultiClusterHub", "multiclusterhubs").In("")
	engines = cluster.Custom("multicluster.openshift.io", "v1", "MultiClusterEngine", "multiclusterengines")

	hubTolerations    = []corev1.Toleration{{Key: cluster.InfraRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
	engineTolerations = []corev1.Toleration{
		hubTolerations[0],
		{Key: "dedicated", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule},
	}
)

var acm = declare(product{
	name: "acm", title: "Advanced Cluster Management",
	namespaces: []string{"open-cluster-management", engineNamespace},
	packages:   []string{hubPackage, enginePackage},
	settings: []setting{
		{
			qualifier: "hub", kind: hubs, usual: "open-cluster-management/multiclusterhub",
			version: versionSource{product: "Advanced Cluster Management", field: "status.currentVersion", operators: []string{hubPackage}},
			blocks: []block{{
				at: "spec", defaults: hubTolerations, needs: unlessBefore("2.5"),
				workloads: labelled("installer.name", "NAME").and(where(isSearch)).and(hubEngines),
			}},
		},
		{
			qualifier: "engine", kind: engines, usual: "multiclusterengine", when: hasNoHub,
			blocks: []block{{at: "spec", defaults: engineTolerations, workloads: engineWorkloads}},
		},
	},
})

// hasNoHub reports whether the engine stands alone. A hub copies its own placement over the engine's.
func hasNoHub(o object) bool { return len(o.s.Objects(hubs)) == 0 }

// isSearch finds the workloads of the Search object, to which the hub copies its placement.
func isSearch(_ object, w cluster.Workload) bool {
	return label(w, "app") == "search" && label(w, "component") == "search-v2-operator"
}

func engineWorkloads(engine object) []cluster.Ref {
	engine.home = cmp.Or(engine.text("spec.targetNamespace"), engineNamespace)
	return labelled("backplaneconfig.name", "NAME")(engine)
}

func hubEngines(hub object) []cluster.Ref {
	var refs []cluster.Ref
	for _, engine := range objectsOf(hub.s, engines) {
		refs = append(refs, engineWorkloads(engine)...)
	}
	return refs
}
