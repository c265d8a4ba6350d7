package component

// acsPinField, with the value InfraRole, puts every Deployment that has no node selector of its own on infra nodes.
const acsPinField = "spec.customize.deploymentDefaults.pinToNodes"

// The collector already tolerates every taint. A database that is on a hostPath or in an emptyDir loses its data when it
// moves, so the plan reports the risk `pod-data-loss`.
var _ = register(Component{
	Name: "acs", Title: "Advanced Cluster Security", Order: 9,
	Exemption: Exemption{
		Class: ExemptProduct, Owners: []string{"platform.stackrox.io"}, Labels: []string{"app.kubernetes.io/name=stackrox"},
		Repositories: []string{"registry.redhat.io/advanced-cluster-security/"}, Namespaces: []string{"stackrox", "rhacs-operator"},
	},
	namespaces: []string{"stackrox"},
	packages:   []string{"rhacs-operator"},
	resources: []configResource{
		{
			name: "central", kind: namespaced("platform.stackrox.io/v1alpha1", "Central", "centrals"),
			defaultObject: "stackrox/stackrox-central-services", version: versionSource{field: "status.productVersion"},
			customize: customizeACS, extraSnapshotPaths: []string{acsPinField},
			fields: []fieldSpec{
				{
					path: "spec.central", workloads: named("central"),
					localData: messageIf(isSet("spec.central.persistence.hostPath"),
						"Central keeps its data in a directory on its node"),
				},
				{path: "spec.central.db", workloads: named("central-db"), onlyIfWorkloadExists: true},
				{path: "spec.scanner.analyzer", workloads: named("scanner")},
				{path: "spec.scanner.db", workloads: named("scanner-db")},
				scannerV4("indexer", named("scanner-v4-indexer")),
				scannerV4("matcher", named("scanner-v4-matcher")),
				scannerV4("db", named("scanner-v4-db")),
				{
					path: "spec.configAsCode", workloads: named("config-controller"),
					onlyIfWorkloadExists: true, minVersion: since("4.10"),
				},
				{
					path: "spec.centralWorker", workloads: named("central-worker"),
					onlyIfWorkloadExists: true, minVersion: sinceOrUnknown("4.12"),
				},
			},
		},
		{
			name: "secured-cluster", kind: namespaced("platform.stackrox.io/v1alpha1", "SecuredCluster", "securedclusters"),
			defaultObject: "stackrox/stackrox-secured-cluster-services", version: versionSource{field: "status.productVersion"},
			customize: customizeACS, extraSnapshotPaths: []string{acsPinField},
			fields: []fieldSpec{
				{path: "spec.sensor", workloads: named("sensor")},
				{path: "spec.admissionControl", workloads: named("admission-control")},
				// The scanners of a Central have the same names, so only the owner reference tells them apart.
				{path: "spec.scanner.analyzer", workloads: named("scanner").ownedByObject(), onlyIfWorkloadExists: true},
				{path: "spec.scanner.db", workloads: named("scanner-db").ownedByObject(), onlyIfWorkloadExists: true},
				scannerV4("indexer", named("scanner-v4-indexer").ownedByObject()),
				scannerV4("db", named("scanner-v4-db").ownedByObject()),
			},
		},
	},
})

func scannerV4(part string, find workloadFinder) fieldSpec {
	return fieldSpec{path: "spec.scannerV4." + part, workloads: find, onlyIfWorkloadExists: true, minVersion: sinceOrUnknown("4.4")}
}

func customizeACS(o configObject, in *Instance) {
	// Scanner V4's "disk" is an emptyDir on a cluster without a default StorageClass. The older scanner's
	// database is always in an emptyDir.
	in.Disruption = DisruptionRisk{DataVolumes: []string{"disk"}, ScratchVolumes: []string{"scanner-db-data"}}
	for i, field := range in.PlacementFields {
		in.PlacementFields[i].pinnedByOtherField = o.stringAt(acsPinField) == "InfraRole" && !o.has(field.Selector.String())
	}
}
