package component

import "github.com/infranodes/oc-infra/internal/cluster"

const acsGroup = "platform.stackrox.io"

var acsVersion = versionSource{product: "Advanced Cluster Security", field: "status.productVersion", operators: []string{"rhacs-operator"}}

// The collector tolerates every taint as it is. The scanners' Deployments have the same names under both kinds, so only
// their owner tells them apart.
var acs = declare(product{
	name: "acs", title: "Advanced Cluster Security",
	namespaces: []string{"stackrox"},
	packages:   []string{"rhacs-operator"},
	settings: []setting{
		{
			qualifier: "central", usual: "stackrox/stackrox-central-services", version: acsVersion, adjust: adjustACS,
			kind: cluster.Custom(acsGroup, "v1alpha1", "Central", "centrals").In(""),
			blocks: []block{
				{at: "spec.central", workloads: named("central"), localData: onHostPath},
				{at: "spec.central.db", workloads: named("central-db"), ifRunning: true},
				{at: "spec.scanner.analyzer", workloads: named("scanner")},
				{at: "spec.scanner.db", workloads: named("scanner-db")},
				{at: "spec.scannerV4.indexer", workloads: named("scanner-v4-indexer"), ifRunning: true, needs: unlessBefore("4.4")},
				{at: "spec.scannerV4.matcher", workloads: named("scanner-v4-matcher"), ifRunning: true, needs: unlessBefore("4.4")},
				{at: "spec.scannerV4.db", workloads: named("scanner-v4-db"), ifRunning: true, needs: unlessBefore("4.4")},
				{at: "spec.configAsCode", workloads: named("config-controller"), ifRunning: true, needs: since("4.10")},
				{at: "spec.centralWorker", workloads: named("central-worker"), ifRunning: true, needs: unlessBefore("4.12")},
			},
		},
		{
			qualifier: "secured-cluster", usual: "stackrox/stackrox-secured-cluster-services", version: acsVersion, adjust: adjustACS,
			kind: cluster.Custom(acsGroup, "v1alpha1", "SecuredCluster", "securedclusters").In(""),
			blocks: []block{
				{at: "spec.sensor", workloads: named("sensor")},
				{at: "spec.admissionControl", workloads: named("admission-control")},
				{at: "spec.scanner.analyzer", workloads: named("scanner").owned(), ifRunning: true},
				{at: "spec.scanner.db", workloads: named("scanner-db").owned(), ifRunning: true},
				{at: "spec.scannerV4.indexer", workloads: named("scanner-v4-indexer").owned(), ifRunning: true, needs: unlessBefore("4.4")},
				{at: "spec.scannerV4.db", workloads: named("scanner-v4-db").owned(), ifRunning: true, needs: unlessBefore("4.4")},
			},
		},
	},
})

// onHostPath is about Central's own volume. The blocks of the databases are written only if their workloads
// were seen, and those show their volumes.
var onHostPath = describeIf(func(o object) bool { return o.has("spec.central.persistence.hostPath") }, "Central keeps its data in a directory on its node")

func adjustACS(o object, in *Instance) {
	// Scanner V4's disk is an emptyDir on a cluster with no default StorageClass. The older scanner's always is.
	in.Disruption.DataVolumes, in.Disruption.ScratchVolumes = []string{"disk"}, []string{"scanner-db-data"}
	for i, part := range in.PlacementFields {
		in.PlacementFields[i].pinned = o.text("spec.customize.deploymentDefaults.pinToNodes") == "InfraRole" && !o.has(part.Selector.String())
	}
}
