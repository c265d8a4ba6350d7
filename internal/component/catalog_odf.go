package component

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
)

const (
	odfNamespace   = "openshift-storage"
	rookConfigName = "rook-ceph-operator-config"
	rookPluginKey  = "CSI_PLUGIN_TOLERATIONS"
)

var (
	storageClusters = namespaced("ocs.openshift.io/v1", "StorageCluster", "storageclusters")
	cephDrivers     = namespaced("csi.ceph.io/v1", "Driver", "drivers")

	rookPlugins    = []string{"csi-rbdplugin", "csi-cephfsplugin", "csi-nfsplugin"}
	odfTolerations = []corev1.Toleration{
		{Key: cluster.StorageTaint, Operator: corev1.TolerationOpEqual, Value: "true", Effect: corev1.TaintEffectNoSchedule},
	}
)

// Only the CSI node plugins get tolerations, because they mount volumes wherever a pod runs. oc-infra edits the object
// that the installed version reads. The provisioners can run anywhere, and the Ceph daemons are never moved.
var _ = register(Component{
	Name: "odf", Title: "OpenShift Data Foundation", Order: 1, Default: true,
	Exemption: Exemption{
		Class:        ExemptProduct,
		Owners:       []string{"ocs.openshift.io", "odf.openshift.io", "ceph.rook.io", "csi.ceph.io", "noobaa.io"},
		Labels:       []string{"rook_cluster", "app=noobaa"},
		Repositories: []string{"registry.redhat.io/odf4/", "registry.redhat.io/rhceph/"},
		Namespaces:   []string{odfNamespace, "openshift-storage-client", "openshift-dr-system"},
	},
	namespaces: []string{odfNamespace},
	Kinds:      []cluster.Kind{Subscriptions},
	resources: []configResource{
		{
			name: "csi", releases: "ODF to 4.15, and to 4.18 if it was edited by hand", agent: true, find: findRookConfig,
			kind:   cluster.ConfigMaps.Named(types.NamespacedName{Namespace: odfNamespace, Name: rookConfigName}),
			fields: []fieldSpec{{path: "data." + rookPluginKey}},
		},
		{
			name: "csi", kind: storageClusters, releases: "ODF 4.16 to 4.18", agent: true,
			suffix: fixed(""), workloadNamespace: fixed(odfNamespace),
			extraSnapshotPaths: []string{"spec.version", "status.version"},
			fields:             []fieldSpec{{path: "spec.placement.csi-plugin", workloads: named(rookPlugins...), operatorAppendsTolerations: true}},
			// The operator merges the tolerations of all StorageClusters, so it is enough to edit the first.
			when: func(o configObject) bool {
				first, source := csiTolerationSource(o.snapshot)
				return source == csiInStorageCluster && first.Unstructured == o.Unstructured
			},
		},
		{
			name: "csi", kind: cephDrivers, releases: "ODF from 4.19, and provider mode in 4.18", agent: true,
			fields:    []fieldSpec{{path: "spec.nodePlugin", workloads: named("NAME-nodeplugin"), defaultTolerations: odfTolerations}},
			customize: customizeCephDriver,
		},
	},
})

// customizeCephDriver names the instance after its driver, such as "rbd", and completes its default tolerations.
func customizeCephDriver(o configObject, in *Instance) {
	in.Name = strings.TrimPrefix(strings.TrimSuffix(o.GetName(), ".csi.ceph.com"), odfNamespace+".")
	if o.has("spec.nodePlugin.tolerations") {
		return
	}
	// An OperatorConfig may supply more default tolerations. The DaemonSet shows them while the Driver has none of its own.
	field := &in.PlacementFields[0]
	for _, w := range in.Workloads(o.snapshot) {
		field.DefaultTolerations = mergeTolerations(field.DefaultTolerations, w.Template.Spec.Tolerations)
	}
}

// csiSource is where a release of ODF reads the tolerations of its CSI node plugins.
type csiSource int

const (
	csiNotInstalled csiSource = iota
	csiUnknown
	csiInConfigMap
	csiInStorageCluster
	csiInDriver
)

// csiTolerationSource returns the first StorageCluster, and where the installed release reads the tolerations.
func csiTolerationSource(s *cluster.Snapshot) (configObject, csiSource) {
	clusters := objectsOf(s, storageClusters)
	if len(clusters) == 0 {
		return configObject{}, csiNotInstalled
	}
	switch v := odfVersion(clusters[0]); {
	case len(objectsOf(s, cephDrivers)) > 0, v != nil && v.AtLeast(version.MajorMinor(4, 19)):
		return clusters[0], csiInDriver
	case v == nil:
		return clusters[0], csiUnknown
	case v.AtLeast(version.MajorMinor(4, 16)) && !rookConfigMayBeEditedByHand(s, clusters):
		return clusters[0], csiInStorageCluster
	}
	return clusters[0], csiInConfigMap
}

// rookConfigMayBeEditedByHand reports whether an administrator may have added tolerations to the ConfigMap. The operator would
// overwrite those tolerations as soon as a StorageCluster had tolerations.
func rookConfigMayBeEditedByHand(s *cluster.Snapshot, clusters []configObject) bool {
	if slices.ContainsFunc(clusters, isSet("spec.placement.csi-plugin.tolerations")) {
		return false
	}
	config := rookConfig(s)
	if config == nil {
		return s.WhyIncomplete(cluster.ConfigMaps, odfNamespace) != ""
	}
	list, err := parseTolerations(config.Data[rookPluginKey])
	return err != nil || slices.ContainsFunc(list, func(t corev1.Toleration) bool { return t.Key != cluster.StorageTaint })
}

// odfVersion returns the installed version of ODF. It prefers status.version, because the releases that write that field no
// longer update spec.version. As a last resort it uses OpenShift's version, which ODF matches except shortly after an
// upgrade.
func odfVersion(storageCluster configObject) *version.Version {
	installed := ""
	for _, sub := range objectsOf(storageCluster.snapshot, Subscriptions) {
		if name := sub.stringAt("spec.name"); name == "ocs-operator" || name == "odf-operator" {
			installed = cmp.Or(installed, strings.TrimPrefix(sub.stringAt("status.installedCSV"), name+"."))
		}
	}
	return cmp.Or(parseVersion(storageCluster.stringAt("status.version")), parseVersion(installed),
		parseVersion(storageCluster.stringAt("spec.version")), openShiftVersion(storageCluster))
}

func rookConfig(s *cluster.Snapshot) *corev1.ConfigMap {
	return cluster.Get[*corev1.ConfigMap](s, cluster.ConfigMaps, odfNamespace, rookConfigName)
}

// findRookConfig returns the instance for the ConfigMap, if the installed release reads the tolerations from there. It also
// reports, for all three resources of the entry, when the version or the object to edit could not be read.
func findRookConfig(s *cluster.Snapshot, r configResource) []Instance {
	storageCluster, source := csiTolerationSource(s)
	config := rookConfig(s)
	var whyIncomplete string
	switch {
	case source == csiUnknown:
		whyIncomplete = "its settings depend on ODF's version, which the input does not give"
	case source == csiInDriver && len(s.Objects(cephDrivers)) == 0:
		whyIncomplete = s.WhyIncomplete(cephDrivers, odfNamespace)
	case source == csiInConfigMap && config == nil:
		whyIncomplete = s.WhyIncomplete(cluster.ConfigMaps, odfNamespace)
	}
	if whyIncomplete != "" {
		return []Instance{{Agent: true, WhyIncomplete: whyIncomplete}}
	}
	if source != csiInConfigMap {
		return nil
	}
	in := Instance{Kind: cluster.ConfigMaps, Object: config, Agent: true}
	if config == nil {
		in.Object = emptyObject(cluster.ConfigMaps, odfNamespace, rookConfigName)
		in.Absent = true
		config = &corev1.ConfigMap{}
	}
	storageCluster.workloadNamespace = odfNamespace
	fields := []PlacementField{
		{Tolerations: fieldAt(r.fields[0].path), DefaultTolerations: odfTolerations, marshalAsString: yaml.Marshal},
	}
	for _, plugin := range rookPlugins {
		// A key for one driver, such as CSI_RBD_PLUGIN_TOLERATIONS, overrides the common key.
		driver := strings.TrimSuffix(strings.TrimPrefix(plugin, "csi-"), "plugin")
		key := "CSI_" + strings.ToUpper(driver) + "_PLUGIN_TOLERATIONS"
		workloads := named(plugin)(storageCluster)
		if config.Data[key] != "" {
			fields = append(fields, PlacementField{
				Tolerations: edit.At("data", key), Workloads: workloads, marshalAsString: yaml.Marshal,
			})
		} else {
			fields[0].Workloads = append(fields[0].Workloads, workloads...)
		}
	}
	in.PlacementFields = fields
	return []Instance{in.validated()}
}
