package component

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// ClusterMonitorings is served only if the feature gate ClusterMonitoringConfig is on. The operator then also reads
// ClusterMonitoring/cluster, whose spec has a field for each block of the platform ConfigMap. That field is called a
// stanza. If the ConfigMap has a block, the operator ignores the whole matching stanza, including its storage settings.
// oc-infra therefore writes to an existing stanza instead of adding a block.
// See pkg/manifests/config_merge.go in openshift/cluster-monitoring-operator.
var ClusterMonitorings = clusterScoped("config.openshift.io/v1alpha1", "ClusterMonitoring", "clustermonitorings")

const (
	// stanzasInstance extends the platform's name, so that a layout entry or --only for the platform includes it.
	stanzasInstance = "monitoring/platform/cluster"

	alertmanagerStanza = "alertmanagerConfig"
	alertmanagerMode   = "spec." + alertmanagerStanza + ".deploymentMode"

	// The operator reads spec.userDefined from 4.22, and the stanzas from 4.23, which behaves like 5.0.
	userDefinedSince = 22
	stanzasSince     = 23
)

// clusterMonitoring is ClusterMonitoring/cluster. The object is empty if it is missing or the operator does not read it.
type clusterMonitoring struct {
	configObject
	// whyIncomplete says why the object could not be read, or is empty if it was read or is known to be absent.
	whyIncomplete string
}

// readClusterMonitoring returns the object if the cluster runs the given 4.x minor release or a later one.
func readClusterMonitoring(s *cluster.Snapshot, since uint) clusterMonitoring {
	found := clusterMonitoring{configObject: configObject{Unstructured: &unstructured.Unstructured{}}}
	enabled, listed := listedGate(s, "ClusterMonitoringConfig")
	if !s.AtLeast(4, since) || listed && !enabled {
		return found
	}
	// The gate is known to be off by default up to 5.1.
	offByDefault := !listed && !s.AtLeast(5, 2) && hasDefaultFeatures(s)
	if u := cluster.Get[*unstructured.Unstructured](s, ClusterMonitorings, "", "cluster"); u != nil {
		found.Unstructured = u
	} else if reason := s.WhyIncomplete(ClusterMonitorings, ""); reason != "" && !offByDefault {
		found.whyIncomplete = "ClusterMonitoring cluster may hold some of its settings, and " + reason
	}
	return found
}

func (c clusterMonitoring) hasStanza(stanza string) bool {
	if stanza == alertmanagerStanza {
		return c.stringAt(alertmanagerMode) != ""
	}
	return c.has("spec." + stanza)
}

// instance returns the instance that places the given blocks' workloads through their stanzas. It returns false if there
// is nothing to place and no earlier edit to revert.
func (c clusterMonitoring) instance(s *cluster.Snapshot, blocks []monitoringBlock) (Instance, bool) {
	in := Instance{Name: stanzasInstance, Kind: ClusterMonitorings, Object: c.Unstructured}
	for _, block := range blocks {
		parent := edit.At("spec", block.stanza)
		if block.stanza == alertmanagerStanza {
			if c.stringAt(alertmanagerMode) == "Disabled" {
				continue // The API accepts no placement in this mode.
			}
			parent = parent.Child("customConfig")
			in.ExtraFields = []edit.Field{fieldAt(alertmanagerMode)}
			in.extraChanges = setAlertmanagerMode
		}
		platformStack.addField(s, &in, block, newPlacementField(parent))
	}
	record, err := edit.RecordOf(in.Object)
	return in, len(in.PlacementFields) > 0 || len(record.Fields) > 0 || err != nil
}

// setAlertmanagerMode sets the only mode in which the API accepts a placement. The mode has no other effect.
func setAlertmanagerMode(m Move) []edit.Change {
	isAlertmanager := func(f PlacementField) bool { return slices.Contains(f.Selector.Path, alertmanagerStanza) }
	if !slices.ContainsFunc(m.ChangedFields(), isAlertmanager) {
		return nil
	}
	return []edit.Change{{Field: fieldAt(alertmanagerMode), Value: "CustomConfig"}}
}

// HiddenStanza is a field of ClusterMonitoring/cluster that has no effect, because the ConfigMap has the matching block.
type HiddenStanza struct {
	Stanza, Block string
	// AddedByOCInfra says that oc-infra added the block, for example before the stanza existed.
	AddedByOCInfra bool
}

func (h HiddenStanza) String() string { return h.Block + " hides spec." + h.Stanza }

// HiddenStanzas returns the stanzas that take a placement and that a block of the ConfigMap hides. If the ClusterMonitoring
// could not be read, it says why.
func HiddenStanzas(s *cluster.Snapshot) (hidden []HiddenStanza, whyIncomplete string) {
	config := platformStack.Get(s)
	if config == nil {
		return nil, ""
	}
	doc, err := yamldoc.Parse(config.Data[MonitoringDataKey])
	if err != nil {
		return nil, "" // The operator rejects a config that does not parse.
	}
	resource := readClusterMonitoring(s, stanzasSince)
	record, _ := edit.RecordOf(config) // With an unreadable record, no block counts as added by oc-infra.
	for _, block := range platformStack.blocks {
		if block.stanza == "" || getAnyCase(doc, block.name) == nil {
			continue
		}
		whyIncomplete = resource.whyIncomplete
		if resource.hasStanza(block.stanza) {
			// oc-infra added the block if it had to create the parent of a key directly under the block.
			createdBlock := func(e edit.Entry) bool { return len(e.Inner) == 2 && e.Inner[0] == block.name && e.NewParents > 0 }
			hidden = append(hidden,
				HiddenStanza{Stanza: block.stanza, Block: block.name, AddedByOCInfra: slices.ContainsFunc(record.Fields, createdBlock)})
		}
	}
	return hidden, whyIncomplete
}
