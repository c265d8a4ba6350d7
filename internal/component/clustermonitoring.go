package component

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Behind a feature gate, the monitoring operator reads ClusterMonitoring/cluster beside the platform's ConfigMap. From
// 4.22 it can enable user-workload monitoring. From 5.0 it has a stanza for each component, which counts only while the
// ConfigMap has no block for that component: see pkg/manifests/config_merge.go in openshift/cluster-monitoring-operator.
// A block that we added would hide the stanza, volume and all, so the placement goes in the stanza.

// ClusterMonitorings is served only where the feature gate ClusterMonitoringConfig is on.
var ClusterMonitorings = cluster.Custom("config.openshift.io", "v1alpha1", "ClusterMonitoring", "clustermonitorings")

const (
	clusterMonitoringGate = "ClusterMonitoringConfig"
	// stanzasInstance extends the platform's name, so that a layout entry or an --only for the platform covers it.
	stanzasInstance = "monitoring/platform/cluster"

	alertmanagerStanza = "alertmanagerConfig"
	alertmanagerMode   = "spec." + alertmanagerStanza + ".deploymentMode"

	// The 4.x releases from which the operator reads spec.userDefined, and the stanzas. 4.23 reads them as 5.0 does.
	readsUserDefined, readsStanzas = 22, 23
)

// clusterMonitoring is what the operator takes from ClusterMonitoring/cluster.
type clusterMonitoring struct {
	// object is empty if the operator takes nothing.
	object
	// unseen says why that is not known.
	unseen string
}

// readClusterMonitoring returns the object for a part of it that the operator reads from a 4.x release on.
func readClusterMonitoring(s *cluster.Snapshot, since uint) clusterMonitoring {
	found := clusterMonitoring{object: object{Unstructured: &unstructured.Unstructured{}}}
	enabled, listed := listedGate(s, clusterMonitoringGate)
	if !s.AtLeast(4, since) || listed && !enabled {
		return found
	}
	if u := cluster.Get[*unstructured.Unstructured](s, ClusterMonitorings, "", "cluster"); u != nil {
		found.Unstructured = u
		return found
	}
	// The gate is off by default up to 5.1, the newest release that was read.
	offByDefault := !listed && !s.AtLeast(5, 2) && hasDefaultFeatures(s)
	if reason := s.Unseen(ClusterMonitorings, ""); reason != "" && !offByDefault {
		found.unseen = "ClusterMonitoring cluster may hold some of its settings, and " + reason
	}
	return found
}

// sets reports whether the object has a stanza.
func (c clusterMonitoring) sets(stanza string) bool {
	if stanza == alertmanagerStanza {
		return c.text(alertmanagerMode) != ""
	}
	return stanza != "" && c.has("spec."+stanza)
}

// hasBlock reports whether the ConfigMap configures the component. An empty block counts, and a null one does not.
func hasBlock(doc *yamldoc.Doc, name string) bool {
	block, _ := doc.Get(spelling(doc, name)...)
	return block != nil
}

// instance returns the instance for the keys whose stanzas are in force. It reports false if there are none, and no
// earlier write is left to revert.
func (c clusterMonitoring) instance(s *cluster.Snapshot, keys []monitoringKey) (Instance, bool) {
	in := Instance{Name: stanzasInstance, Kind: ClusterMonitorings, Object: c.Unstructured}
	for _, key := range keys {
		at := edit.At("spec", key.stanza)
		if key.stanza == alertmanagerStanza {
			if c.text(alertmanagerMode) == "Disabled" {
				continue // The API takes no placement in this mode.
			}
			at, in.ExtraFields, in.Extra = at.Child("customConfig"), []edit.Field{fieldAt(alertmanagerMode)}, customizeAlertmanager
		}
		key.addPart(s, &in, placedAt(at))
	}
	record, err := edit.RecordOf(in.Object)
	return in, len(in.PlacementFields) > 0 || len(record.Fields) > 0 || err != nil
}

// customizeAlertmanager sets the only mode in which the API takes a placement. It changes nothing else about Alertmanager.
func customizeAlertmanager(m Move) []edit.Change {
	if !slices.ContainsFunc(m.ChangedFields(), func(p PlacementField) bool { return slices.Contains(p.Selector.Path, alertmanagerStanza) }) {
		return nil
	}
	return []edit.Change{{Field: fieldAt(alertmanagerMode), Value: "CustomConfig"}}
}

// HiddenStanza is a stanza of ClusterMonitoring/cluster that has no effect, because the ConfigMap has a block for the
// same component.
type HiddenStanza struct {
	Stanza, Block string
	// Ours says that oc-infra added the block, before the stanza existed or in a release that did not look for it.
	Ours bool
}

func (h HiddenStanza) String() string { return h.Block + " hides spec." + h.Stanza }

// HiddenStanzas returns the hidden stanzas of the components that can be placed, or says why they are not known.
func HiddenStanzas(s *cluster.Snapshot) (hidden []HiddenStanza, unseen string) {
	config := platformStack.Get(s)
	if config == nil {
		return nil, ""
	}
	doc, err := yamldoc.Parse(config.Data[MonitoringDataKey])
	if err != nil {
		return nil, "" // The operator refuses such a config.
	}
	resource := readClusterMonitoring(s, readsStanzas)
	record, _ := edit.RecordOf(config) // A damaged one shows nothing to be ours.
	for _, key := range platformStack.keys {
		if key.stanza == "" || !hasBlock(doc, key.name) {
			continue
		}
		if unseen = resource.unseen; resource.sets(key.stanza) {
			added := func(e edit.Entry) bool { return len(e.Inner) == 2 && e.Inner[0] == key.name && e.NewParents > 0 }
			hidden = append(hidden, HiddenStanza{key.stanza, key.name, slices.ContainsFunc(record.Fields, added)})
		}
	}
	return hidden, unseen
}
