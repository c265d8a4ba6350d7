package component

import "github.com/infranodes/oc-infra/internal/cluster"

// It runs on the control plane unless told otherwise, so moving it frees no worker.
var resourceOverride = declare(product{
	name: "resource-override", title: "Cluster Resource Override",
	settings: []setting{{
		qualifier: "webhook", usual: "cluster",
		kind: cluster.Custom("operator.autoscaling.openshift.io", "v1", "ClusterResourceOverride", "clusterresourceoverrides"),
		version: versionSource{
			product: "Cluster Resource Override", operators: []string{"clusterresourceoverride", "clusterresourceoverride-operator"}, fallback: openShiftVersion,
		},
		// It runs in its operator's namespace, which may be any.
		blocks: []block{{at: "spec.deploymentOverrides", workloads: named("clusterresourceoverride"), needs: since("4.17")}},
	}},
})
