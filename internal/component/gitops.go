package component

import "github.com/infranodes/oc-infra/internal/cluster"

const gitopsNamespace = "openshift-gitops"

var gitops = declare(product{
	name: "gitops", title: "OpenShift GitOps",
	namespaces: []string{gitopsNamespace},
	packages:   []string{"openshift-gitops-operator"},
	settings: []setting{
		{
			// runOnInfra is left alone: it adds no toleration, and knows nothing of pools.
			qualifier: "service", usual: "cluster", home: always(gitopsNamespace),
			kind:    cluster.Custom("pipelines.openshift.io", "v1alpha1", "GitopsService", "gitopsservices"),
			version: versionSource{product: "OpenShift GitOps", operators: []string{"openshift-gitops-operator"}},
			blocks:  []block{{at: "spec", workloads: named("cluster", "kam", "gitops-plugin").and(argoCD(gitopsNamespace)), needs: unlessBefore("1.7")}},
			adjust:  func(o object, in *Instance) { in.PlacementFields[0].pinned = o.get("spec.runOnInfra") == true },
		},
		{
			qualifier: "argocd",
			kind:      cluster.Custom("argoproj.io", "v1beta1", "ArgoCD", "argocds").In(""),
			// The operator overwrites the default instance's placement from the GitopsService.
			when:   func(o object) bool { return o.GetNamespace() != gitopsNamespace || o.GetName() != gitopsNamespace },
			blocks: []block{{at: "spec.nodePlacement", workloads: argoCD("NAME")}},
			adjust: func(_ object, in *Instance) { in.KeepIfPinned = true },
		},
		{
			qualifier: "rollouts",
			kind:      cluster.Custom("argoproj.io", "v1alpha1", "RolloutManager", "rolloutmanagers").In(""),
			blocks:    []block{{at: "spec.nodePlacement", workloads: named("argo-rollouts")}},
		},
	},
})

func argoCD(name string) finder {
	var names []string
	for _, part := range []string{
		"application-controller", "applicationset-controller", "dex-server", "notifications-controller",
		"redis", "redis-ha-haproxy", "redis-ha-server", "repo-server", "server",
	} {
		names = append(names, name+"-"+part)
	}
	return named(names...)
}
