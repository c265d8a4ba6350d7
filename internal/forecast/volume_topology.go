package forecast

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// zoneSeparator separates the zones of a regional volume in its legacy zone label.
const zoneSeparator = "__"

var zoneLabels = []string{
	corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion,
}

// gaLabels maps each beta label that in-tree volumes still use to its successor.
var gaLabels = map[string]string{
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
}

// volumeLabels returns a node's labels as a volume's node affinity sees them after CSI migration.
func volumeLabels(n *node) labels.Set {
	betaLabels := labels.Set{}
	for beta, ga := range gaLabels {
		if value, ok := n.Labels[ga]; ok {
			betaLabels[beta] = value
		}
	}
	return labels.Merge(betaLabels, n.Labels)
}

// canAttach reports whether a node meets a volume's node affinity and its legacy zone and region labels.
func canAttach(pv *corev1.PersistentVolume, n *node) bool {
	nodeLabels := volumeLabels(n)
	if volumehelpers.CheckNodeAffinity(pv, nodeLabels) != nil {
		return false
	}
	// The scheduler assumes that a node without any zone or region label is in a single-zone cluster.
	if !slices.ContainsFunc(zoneLabels, nodeLabels.Has) {
		return true
	}
	for _, key := range zoneLabels {
		if zones := pv.Labels[key]; zones != "" && !slices.Contains(strings.Split(zones, zoneSeparator), nodeLabels[key]) {
			return false
		}
	}
	return true
}

func allowsTopology(class *storagev1.StorageClass, nodeLabels labels.Set) bool {
	unmet := func(e corev1.TopologySelectorLabelRequirement) bool {
		return !nodeLabels.Has(e.Key) || !slices.Contains(e.Values, nodeLabels[e.Key])
	}
	return len(class.AllowedTopologies) == 0 || slices.ContainsFunc(class.AllowedTopologies, func(t corev1.TopologySelectorTerm) bool {
		return len(t.MatchLabelExpressions) > 0 && !slices.ContainsFunc(t.MatchLabelExpressions, unmet)
	})
}

// RequiredDomains returns the zones or hostnames to which a volume is limited, for the keySuffix "zone" or "hostname".
// Topology keys are matched by suffix, because each CSI driver has its own, such as topology.ebs.csi.aws.com/zone.
func RequiredDomains(pv *corev1.PersistentVolume, keySuffix string) []string {
	var values []string
	if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil {
		for _, t := range a.Required.NodeSelectorTerms {
			for _, e := range t.MatchExpressions {
				if e.Operator == corev1.NodeSelectorOpIn && strings.HasSuffix(e.Key, keySuffix) {
					values = lists.AppendUnique(values, e.Values...)
				}
			}
		}
	}
	for _, key := range zoneLabels {
		if strings.HasSuffix(key, keySuffix) {
			values = lists.AppendUnique(values, strings.Split(pv.Labels[key], zoneSeparator)...)
		}
	}
	return lists.Filter(values, func(value string) bool { return value != "" })
}

// copyCSITopology gives a new node the topology labels that its CSI drivers will set, based on the template node's labels.
func copyCSITopology(n, templateNode *corev1.Node, csiNode *storagev1.CSINode) {
	for _, driver := range ptr.Deref(csiNode, storagev1.CSINode{}).Spec.Drivers {
		for _, key := range driver.TopologyKeys {
			value, ok := templateNode.Labels[key]
			switch {
			case !ok || cluster.HasLabel(n, key):
				continue
			case value == templateNode.Name:
				value = n.Name
			case value == cluster.Zone(templateNode):
				value = cmp.Or(cluster.Zone(n), value)
			}
			metav1.SetMetaDataLabel(&n.ObjectMeta, key, value)
		}
	}
}
