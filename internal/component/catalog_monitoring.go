package component

import (
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// The ConfigMap is created if it does not exist. Blocks for components that the OpenShift version no longer has are
// removed. Other settings, comments, the order of keys and values shared through YAML anchors are kept. See also
// [ClusterMonitoring](#the-clustermonitoring-resource).
var _ = register(Component{
	Name: "monitoring", Title: "Monitoring", Order: 4, Default: true, Operator: "monitoring",
	Kinds: []cluster.Kind{cluster.ConfigMaps.Named(platformStack.ConfigMap, userStack.ConfigMap), ClusterMonitorings},
	find:  findMonitoring, instanceNames: []string{"platform", "platform/cluster", "user-workload"},
})

// MonitoringDataKey is the key of the configuration in both monitoring ConfigMaps.
const MonitoringDataKey = "config.yaml"

// MonitoringStack is platform monitoring or user-workload monitoring. Each has its own ConfigMap.
type MonitoringStack struct {
	Instance  string
	ConfigMap types.NamespacedName
	Scope     monitoringconfig.Scope
	blocks    []monitoringBlock
}

// monitoringBlock is a top-level key of config.yaml that takes a placement.
type monitoringBlock struct {
	name string
	// stanza is the field in the spec of a ClusterMonitoring that configures the same workloads.
	stanza string
	// since and until are the first and last 4.x minor releases in which the block has an effect. Zero means no limit.
	since, until uint
	// deployments, or else statefulSet, names the block's workloads.
	deployments []string
	statefulSet string
	storesData  bool
	// canDisable says that the block has the key "enabled", and offByDefault that the key defaults to false.
	canDisable, offByDefault bool
	// optional says that the operator may leave the workload out even if it is enabled.
	optional bool
}

// The blocks follow pkg/manifests/types.go in the release branches of openshift/cluster-monitoring-operator.
var (
	platformStack = MonitoringStack{
		Instance: "monitoring/platform", Scope: monitoringconfig.Platform,
		ConfigMap: types.NamespacedName{Namespace: "openshift-monitoring", Name: "cluster-monitoring-config"},
		blocks: []monitoringBlock{
			{
				name: "prometheusOperator", stanza: "prometheusOperatorConfig",
				deployments: []string{"prometheus-operator", "prometheus-operator-admission-webhook"},
			},
			{name: "prometheusK8s", stanza: "prometheusConfig", statefulSet: "prometheus-k8s", storesData: true},
			{
				name: "alertmanagerMain", stanza: alertmanagerStanza,
				statefulSet: "alertmanager-main", storesData: true, canDisable: true,
			},
			{name: "thanosQuerier", stanza: "thanosQuerierConfig", since: 5, deployments: []string{"thanos-querier"}},
			{name: "kubeStateMetrics", stanza: "kubeStateMetricsConfig", deployments: []string{"kube-state-metrics"}},
			{name: "openshiftStateMetrics", stanza: "openShiftStateMetricsConfig", deployments: []string{"openshift-state-metrics"}},
			{
				name: "telemeterClient", stanza: "telemeterClientConfig",
				deployments: []string{"telemeter-client"}, canDisable: true, optional: true,
			},
			{name: "monitoringPlugin", stanza: "monitoringPluginConfig", since: 14, deployments: []string{"monitoring-plugin"}},
			{name: "metricsServer", stanza: "metricsServerConfig", since: 16, deployments: []string{"metrics-server"}},
			{name: "k8sPrometheusAdapter", until: 15, deployments: []string{"prometheus-adapter"}},
			{name: "grafana", until: 10, deployments: []string{"grafana"}, canDisable: true},
		},
	}
	userStack = MonitoringStack{
		Instance: "monitoring/user-workload", Scope: monitoringconfig.UserWorkload,
		ConfigMap: types.NamespacedName{Namespace: "openshift-user-workload-monitoring", Name: "user-workload-monitoring-config"},
		blocks: []monitoringBlock{
			{name: "prometheusOperator", deployments: []string{"prometheus-operator"}},
			{name: "prometheus", statefulSet: "prometheus-user-workload", storesData: true},
			{name: "thanosRuler", statefulSet: "thanos-ruler-user-workload"},
			{
				name: "alertmanager", since: 11, statefulSet: "alertmanager-user-workload",
				storesData: true, canDisable: true, offByDefault: true,
			},
		},
	}
)

func findMonitoring(s *cluster.Snapshot) []Instance {
	resource := readClusterMonitoring(s, stanzasSince)
	platform, inStanzas := platformStack.find(s, resource)
	found := []Instance{platform}
	if in, ok := resource.instance(s, inStanzas); ok {
		found = append(found, in)
	}
	switch enabled, unseen := userWorkloadEnabled(s); {
	case enabled:
		user, _ := userStack.find(s, resource)
		found = append(found, user)
	case unseen != "" && platform.WhyIncomplete == "":
		found = append(found, Instance{Name: userStack.Instance, WhyIncomplete: unseen})
	}
	return found
}

// MonitoringStacks returns the stacks whose ConfigMaps the monitoring operator is known to read.
func MonitoringStacks(s *cluster.Snapshot) []MonitoringStack {
	if enabled, _ := userWorkloadEnabled(s); enabled {
		return []MonitoringStack{platformStack, userStack}
	}
	return []MonitoringStack{platformStack}
}

// userWorkloadEnabled reports whether user-workload monitoring is on, or says why that is not known. The ConfigMap takes
// precedence over the ClusterMonitoring.
func userWorkloadEnabled(s *cluster.Snapshot) (enabled bool, unseen string) {
	if config := platformStack.Get(s); config != nil {
		doc, err := yamldoc.Parse(config.Data[MonitoringDataKey])
		if err != nil {
			return false, ""
		}
		if value := getAnyCase(doc, "enableUserWorkload"); value != nil {
			return value == true, ""
		}
	}
	switch resource, namespace := readClusterMonitoring(s, userDefinedSince), userStack.ConfigMap.Namespace; {
	case resource.unseen == "":
		return resource.stringAt("spec.userDefined.mode") == "NamespaceIsolated", ""
	case s.Get(cluster.StatefulSets.Ref(namespace, "prometheus-user-workload")) != nil:
		return true, ""
	case s.WhyIncomplete(cluster.StatefulSets, namespace) == "":
		return false, ""
	default:
		return false, resource.unseen
	}
}

// Get returns the stack's ConfigMap, or nil.
func (m MonitoringStack) Get(s *cluster.Snapshot) *corev1.ConfigMap {
	return cluster.Get[*corev1.ConfigMap](s, cluster.ConfigMaps, m.ConfigMap.Namespace, m.ConfigMap.Name)
}

// find returns the instance for the ConfigMap, and the blocks whose placement belongs in the ClusterMonitoring instead.
func (m MonitoringStack) find(s *cluster.Snapshot, resource clusterMonitoring) (in Instance, inStanzas []monitoringBlock) {
	config := m.Get(s)
	absent := config == nil
	if absent {
		if reason := s.WhyIncomplete(cluster.ConfigMaps, m.ConfigMap.Namespace); reason != "" {
			return Instance{Name: m.Instance, WhyIncomplete: reason}, nil
		}
		config = emptyObject(cluster.ConfigMaps, m.ConfigMap.Namespace, m.ConfigMap.Name).(*corev1.ConfigMap)
	}
	if s.Version() == nil {
		return Instance{Name: m.Instance, WhyIncomplete: "its keys depend on the cluster's version, and the input has no ClusterVersion"}, nil
	}
	in = Instance{Name: m.Instance, Kind: cluster.ConfigMaps, Object: config, Absent: absent}
	text, ok := config.Data[MonitoringDataKey]
	if !ok && len(config.Data) > 0 {
		// The user probably misspelled config.yaml. If oc-infra added that key, settings such as storage would stay unread.
		in.ConfigError = "it has " + phrase.List(slices.Sorted(maps.Keys(config.Data))) + " but no " + MonitoringDataKey
		return in, nil
	}
	doc, err := yamldoc.Parse(text)
	if err != nil {
		in.ConfigError = err.Error()
		return in, nil
	}

	field := func(path ...string) edit.Field {
		return edit.At("data", MonitoringDataKey).Inside(asSpelledIn(doc, path...)...)
	}
	for _, block := range m.blocks {
		switch couldHideStanza := block.stanza != "" && getAnyCase(doc, block.name) == nil; {
		case !m.usesBlock(s, block):
		case couldHideStanza && resource.unseen != "":
			return Instance{Name: m.Instance, WhyIncomplete: resource.unseen}, nil
		case couldHideStanza && resource.hasStanza(block.stanza):
			inStanzas = append(inStanzas, block)
		default:
			enabled := getAnyCase(doc, block.name, "enabled")
			m.addField(s, &in, block, PlacementField{
				Selector: field(block.name, "nodeSelector"), Tolerations: field(block.name, "tolerations"),
				disabled: block.canDisable && (enabled == false || block.offByDefault && enabled == nil),
			})
		}
	}
	in.extraChanges = func(move Move) (removals []edit.Change) {
		if move.Target.DiscoveredPool && len(move.ChangedFields()) == 0 && !m.hasHarmfulObsoleteKey(s, text) {
			return nil
		}
		for _, key := range monitoringconfig.Obsolete(m.Scope, s.Version()) {
			removals = append(removals, edit.Change{Field: field(key)})
		}
		return removals
	}
	return in, inStanzas
}

func (m MonitoringStack) workloads(block monitoringBlock) (refs []cluster.Ref) {
	for _, name := range block.deployments {
		refs = append(refs, cluster.Deployments.Ref(m.ConfigMap.Namespace, name))
	}
	if block.statefulSet != "" {
		refs = append(refs, cluster.StatefulSets.Ref(m.ConfigMap.Namespace, block.statefulSet))
	}
	return refs
}

// addField completes the field that places the block's workloads, and adds it to the instance.
func (m MonitoringStack) addField(s *cluster.Snapshot, in *Instance, block monitoringBlock, field PlacementField) {
	field.Workloads, field.optional = m.workloads(block), block.optional
	field.operatorDefault = func(w cluster.Workload) Placement { return defaultMonitoringPlacement(s, w) }
	in.PlacementFields = append(in.PlacementFields, field)
	if block.storesData {
		in.Disruption.MonitoringData = append(in.Disruption.MonitoringData, field.Workloads...)
	}
}

// hasHarmfulObsoleteKey reports whether the operator rejects the config, or blocks upgrades, because of an obsolete key.
func (m MonitoringStack) hasHarmfulObsoleteKey(s *cluster.Snapshot, text string) bool {
	return slices.ContainsFunc(monitoringconfig.Check(m.Scope, text, s.Version()), func(p monitoringconfig.Problem) bool {
		return p.Cause == monitoringconfig.ObsoleteKey && p.Effect != monitoringconfig.Ignored
	})
}

func (m MonitoringStack) usesBlock(s *cluster.Snapshot, block monitoringBlock) bool {
	if block.until != 0 && s.AtLeast(4, block.until+1) {
		return false
	}
	// A feature gate can enable a workload one release before the block's since.
	return s.AtLeast(4, block.since) || s.AtLeast(4, block.since-1) && s.Get(m.workloads(block)[0]) != nil
}

func defaultMonitoringPlacement(s *cluster.Snapshot, w cluster.Workload) Placement {
	p := Placement{Selector: labels.Set{corev1.LabelOSStable: "linux"}}
	switch name := w.Object.GetName(); {
	case name == "metrics-server" && s.AtLeast(4, 22):
		p.Tolerations = []corev1.Toleration{{Key: cluster.MasterRole, Effect: corev1.TaintEffectNoSchedule}}
	case name == "prometheus-operator":
		if s.Infrastructure().ControlPlaneTopology != configv1.ExternalTopologyMode {
			p.Selector[cluster.MasterRole] = ""
		}
		p.Tolerations = []corev1.Toleration{tolerateNoSchedule(cluster.MasterRole)}
	}
	return p
}

// asSpelledIn returns the path with its keys in the case that the document uses. Up to 4.18 the operator accepts keys in
// any case, and adding a second block in the correct case would override the user's block.
func asSpelledIn(doc *yamldoc.Doc, path ...string) []string {
	for i, want := range path {
		keys := doc.Keys(path[:i]...)
		at := slices.IndexFunc(keys, func(k string) bool { return strings.EqualFold(k, want) })
		if at >= 0 && !slices.Contains(keys, want) {
			path[i] = keys[at]
		}
	}
	return path
}

// getAnyCase returns the value at a path, or nil if it is missing or null.
func getAnyCase(doc *yamldoc.Doc, path ...string) any {
	value, _ := doc.Get(asSpelledIn(doc, path...)...)
	return value
}

// ClusterMonitorings is served only if the feature gate ClusterMonitoringConfig is on. The operator then also reads
// ClusterMonitoring/cluster, whose spec has a field for each block of the platform ConfigMap. This file calls such a field
// a stanza. A block hides its whole stanza, storage included, so oc-infra writes to an existing stanza instead of adding a
// block. See pkg/manifests/config_merge.go in openshift/cluster-monitoring-operator.
var ClusterMonitorings = clusterScoped("config.openshift.io/v1alpha1", "ClusterMonitoring", "clustermonitorings")

const (
	// stanzasInstance extends the platform's name, so that a layout entry or --only for the platform includes it.
	stanzasInstance = "monitoring/platform/cluster"

	alertmanagerStanza = "alertmanagerConfig"
	alertmanagerMode   = "spec." + alertmanagerStanza + ".deploymentMode"

	// The operator reads spec.userDefined from 4.22, and the stanzas from 4.23, which behaves like 5.0.
	userDefinedSince, stanzasSince = 22, 23
)

// clusterMonitoring is ClusterMonitoring/cluster. The object is empty if it is missing or the operator does not read it.
type clusterMonitoring struct {
	configObject
	// unseen says why it is not known whether the object exists.
	unseen string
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
		found.unseen = "ClusterMonitoring cluster may hold some of its settings, and " + reason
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
			in.ExtraFields, in.extraChanges = []edit.Field{fieldAt(alertmanagerMode)}, setAlertmanagerMode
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
	// Ours says that oc-infra added the block, for example before the stanza existed.
	Ours bool
}

func (h HiddenStanza) String() string { return h.Block + " hides spec." + h.Stanza }

// HiddenStanzas returns the hidden stanzas among those that take a placement, or says why they are not known.
func HiddenStanzas(s *cluster.Snapshot) (hidden []HiddenStanza, unseen string) {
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
		if unseen = resource.unseen; resource.hasStanza(block.stanza) {
			added := func(e edit.Entry) bool { return len(e.Inner) == 2 && e.Inner[0] == block.name && e.NewParents > 0 }
			hidden = append(hidden, HiddenStanza{block.stanza, block.name, slices.ContainsFunc(record.Fields, added)})
		}
	}
	return hidden, unseen
}
