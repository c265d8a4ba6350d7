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
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

const (
	odfNamespace   = "openshift-storage"
	rookConfigName = "rook-ceph-operator-config"
	rookPluginKey  = "CSI_PLUGIN_TOLERATIONS"
)

var (
	storageClusters = cluster.Custom("ocs.openshift.io", "v1", "StorageCluster", "storageclusters").In("")
	cephDrivers     = cluster.Custom("csi.ceph.io", "v1", "Driver", "drivers").In("")

	storageToleration = corev1.Toleration{
		Key: cluster.StorageTaint, Operator: corev1.TolerationOpEqual, Value: "true", Effect: corev1.TaintEffectNoSchedule,
	}
	rookPlugins = []string{"csi-rbdplugin", "csi-cephfsplugin", "csi-nfsplugin"}
)

// Only the node plugins get tolerations: they mount volumes wherever a pod runs. The provisioners can run anywhere, and
// the Ceph daemons are never moved.
var odf = declare(product{
	name: "odf", title: "OpenShift Data Foundation", byDefault: true,
	namespaces: []string{odfNamespace},
	reads:      []cluster.Kind{subscriptions},
	settings: []setting{
		{
			qualifier: "csi", versions: "ODF to 4.15, and to 4.18 if it was edited by hand", agent: true,
			kind:   cluster.ConfigMaps.Named(types.NamespacedName{Namespace: odfNamespace, Name: rookConfigName}),
			blocks: []block{{at: "data." + rookPluginKey}},
			find:   findRookConfig,
		},
		{
			qualifier: "csi", kind: storageClusters, versions: "ODF 4.16 to 4.18", agent: true,
			// The operator pools the lists of all StorageClusters, so one will do.
			when: func(o object) bool {
				first, form := csiForm(o.s)
				return form == inStorageCluster && first.Unstructured == o.Unstructured
			},
			home:   always(odfNamespace),
			blocks: []block{{at: "spec.placement.csi-plugin", workloads: named(rookPlugins...), appends: true}},
			adjust: func(_ object, in *Instance) { in.Name = "" },
		},
		{
			qualifier: "csi", kind: cephDrivers, versions: "ODF from 4.19, and provider mode in 4.18", agent: true,
			blocks: []block{{at: "spec.nodePlugin", workloads: named("NAME-nodeplugin")}},
			adjust: func(o object, in *Instance) {
				in.Name = strings.TrimPrefix(strings.TrimSuffix(o.GetName(), ".csi.ceph.com"), odfNamespace+".")
				// The defaults that the list replaces come from an OperatorConfig, and show in the DaemonSet.
				defaults := []corev1.Toleration{storageToleration}
				for _, w := range in.Workloads(o.s) {
					if !o.has("spec.nodePlugin.tolerations") {
						defaults = union(defaults, w.Template.Spec.Tolerations)
					}
				}
				in.PlacementFields[0].DefaultTolerations = defaults
			},
		},
	},
})

// Where a release of ODF reads its plugins' tolerations.
type csiSource int

const (
	nowhere csiSource = iota
	unknownSource
	inConfigMap
	inStorageCluster
	inDriver
)

// csiForm returns the first StorageCluster, and where the plugins' tolerations go.
func csiForm(s *cluster.Snapshot) (object, csiSource) {
	clusters := objectsOf(s, storageClusters)
	if len(clusters) == 0 {
		return object{}, nowhere
	}
	first := clusters[0]
	switch v := odfVersion(first); {
	case len(objectsOf(s, cephDrivers)) > 0:
		return first, inDriver
	case v == nil:
		return first, unknownSource
	case v.AtLeast(version.MajorMinor(4, 19)):
		return first, inDriver
	case v.AtLeast(version.MajorMinor(4, 16)) && !editedByHand(s, clusters):
		return first, inStorageCluster
	}
	return first, inConfigMap
}

// editedByHand reports whether the ConfigMap has tolerations of its owner's. They count for as long as no StorageCluster
// has any, and would be overwritten by the first that did.
func editedByHand(s *cluster.Snapshot, clusters []object) bool {
	config := rookConfig(s)
	if config == nil || slices.ContainsFunc(clusters, func(o object) bool { return o.has("spec.placement.csi-plugin.tolerations") }) {
		return false
	}
	var list []corev1.Toleration
	text := []byte(config.Data[rookPluginKey])
	return yamldoc.CheckAliasesInText(text) != nil || yaml.Unmarshal(text, &list) != nil ||
		slices.ContainsFunc(list, func(t corev1.Toleration) bool { return t.Key != cluster.StorageTaint })
}

// odfVersion falls back on the cluster's, which ODF matches except for a while after an upgrade.
func odfVersion(storageCluster object) *version.Version {
	installed := ""
	for _, sub := range objectsOf(storageCluster.s, subscriptions) {
		if name := sub.text("spec.name"); name == "ocs-operator" || name == "odf-operator" {
			installed = cmp.Or(installed, strings.TrimPrefix(sub.text("status.installedCSV"), name+"."))
		}
	}
	// Releases that have status.version leave spec.version as it was when they took over.
	for _, text := range []string{storageCluster.text("status.version"), installed, storageCluster.text("spec.version")} {
		if v, err := version.ParseGeneric(text); err == nil {
			return v
		}
	}
	return storageCluster.s.Version()
}

func rookConfig(s *cluster.Snapshot) *corev1.ConfigMap {
	return cluster.Get[*corev1.ConfigMap](s, cluster.ConfigMaps, odfNamespace, rookConfigName)
}

// findRookConfig also speaks for a StorageCluster whose plugins' settings were not seen, whatever their form.
func findRookConfig(s *cluster.Snapshot, set setting) []Instance {
	storageCluster, form := csiForm(s)
	config, reason := rookConfig(s), ""
	switch {
	case form == unknownSource:
		reason = "its settings depend on ODF's version, which the input does not give"
	case form == inDriver && len(s.Objects(cephDrivers)) == 0:
		reason = s.Unseen(cephDrivers, odfNamespace)
	case form == inConfigMap && config == nil:
		reason = s.Unseen(cluster.ConfigMaps, odfNamespace)
	}
	if reason != "" {
		return []Instance{{Agent: true, Unseen: reason}}
	}
	if form != inConfigMap {
		return nil
	}
	in := Instance{Kind: cluster.ConfigMaps, Object: config, Agent: true}
	if config == nil {
		in.Object, in.Absent, config = blank(cluster.ConfigMaps, odfNamespace, rookConfigName), true, &corev1.ConfigMap{}
	}
	storageCluster.home = odfNamespace
	in.PlacementFields = []PlacementField{{Tolerations: fieldAt(set.blocks[0].at), DefaultTolerations: []corev1.Toleration{storageToleration}, text: yaml.Marshal}}
	for _, plugin := range rookPlugins {
		// A key for one driver, such as CSI_RBD_PLUGIN_TOLERATIONS, hides the common one.
		key := "CSI_" + strings.ToUpper(strings.TrimSuffix(strings.TrimPrefix(plugin, "csi-"), "plugin")) + "_PLUGIN_TOLERATIONS"
		if workloads := named(plugin)(storageCluster); config.Data[key] != "" {
			in.PlacementFields = append(in.PlacementFields, PlacementField{Tolerations: edit.At("data", key), Workloads: workloads, text: yaml.Marshal})
		} else {
			in.PlacementFields[0].Workloads = append(in.PlacementFields[0].Workloads, workloads...)
		}
	}
	return []Instance{in.checked()}
}
