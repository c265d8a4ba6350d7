package component

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

const (
	hubPackage    = "advanced-cluster-management"
	enginePackage = "multicluster-engine"
)

var (
	hubs    = namespaced("operator.open-cluster-management.io/v1", "MultiClusterHub", "multiclusterhubs")
	engines = clusterScoped("multicluster.openshift.io/v1", "MultiClusterEngine", "multiclusterengines")
)

// A hub copies its placement to the MultiClusterEngine and to Search. The engine and its Subscription are therefore edited
// only if there is no hub.
var _ = register(Component{
	Name: "acm", Title: "Advanced Cluster Management", Order: 8,
	Exemption: Exemption{
		Class: ExemptProduct,
		Owners: []string{
			"operator.open-cluster-management.io", "multicluster.openshift.io/MultiClusterEngine", "search.open-cluster-management.io",
			"agent-install.openshift.io/AgentServiceConfig", "hive.openshift.io/HiveConfig",
			"hive.openshift.io/ClusterProvision", "hive.openshift.io/ClusterDeprovision",
		},
		Labels:       []string{"ocm-antiaffinity-selector", "backplaneconfig.name", "installer.namespace"},
		Repositories: []string{"registry.redhat.io/rhacm2/", "registry.redhat.io/multicluster-engine/"},
		Namespaces: []string{
			"open-cluster-management", "open-cluster-management-hub",
			"open-cluster-management-agent", "open-cluster-management-agent-addon",
			"open-cluster-management-backup", "multicluster-engine", "multicluster-global-hub", "multicluster-global-hub-agent",
		},
	},
	namespaces: []string{"open-cluster-management", "multicluster-engine"},
	packages:   []string{hubPackage, enginePackage},
	resources: []configResource{
		{
			name: "hub", kind: hubs, defaultObject: "open-cluster-management/multiclusterhub",
			version: versionSource{field: "status.currentVersion", operators: []string{hubPackage}},
			fields: []fieldSpec{{
				path: "spec", workloads: labelled("installer.name", "NAME").and(matching(isACMSearch)).and(allEngineWorkloads),
				defaultTolerations: []corev1.Toleration{tolerateNoSchedule(cluster.InfraRole)}, minVersion: sinceOrUnknown("2.5"),
			}},
		},
		{
			name: "engine", kind: engines, defaultObject: "multiclusterengine",
			when: hasNoHub, extraSnapshotPaths: []string{"spec.targetNamespace"},
			fields: []fieldSpec{{
				path: "spec", workloads: engineWorkloads,
				defaultTolerations: []corev1.Toleration{tolerateNoSchedule(cluster.InfraRole), tolerateNoSchedule("dedicated")},
			}},
		},
	},
})

// managedByHubLabel is on a MultiClusterEngine that a hub manages. It shows that there is a hub even if the hub was not read.
const managedByHubLabel = "multiclusterhubs.operator.open-cluster-management.io/managed-by"

func hasNoHub(o configObject) bool {
	isManagedByHub := func(engine cluster.Object) bool { return engine.GetLabels()[managedByHubLabel] == "true" }
	return len(o.snapshot.Objects(hubs)) == 0 && !slices.ContainsFunc(o.snapshot.Objects(engines), isManagedByHub)
}

func isACMSearch(_ configObject, w cluster.Workload) bool {
	return label(w, "app") == "search" && label(w, "component") == "search-v2-operator"
}

func engineWorkloads(engine configObject) []cluster.Ref {
	engine.workloadNamespace = cmp.Or(engine.stringAt("spec.targetNamespace"), "multicluster-engine")
	return labelled("backplaneconfig.name", "NAME")(engine)
}

func allEngineWorkloads(hub configObject) []cluster.Ref {
	return lists.FlatMap(objectsOf(hub.snapshot, engines), engineWorkloads)
}
