package component

import (
	"maps"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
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
	// stanza is the field in the spec of a ClusterMonitoring that configures the same workloads. See clustermonitoring.go.
	stanza string
	// since and until are the first and last 4.x minor releases in which the block has an effect. Zero means no limit.
	since, until uint
	// A block places either some Deployments or one StatefulSet.
	deployments []string
	statefulSet string
	// storesData says that the pods keep metrics or silences.
	storesData bool
	// canDisable says that the block has the key "enabled".
	canDisable bool
	// offByDefault says that "enabled" defaults to false.
	offByDefault bool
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
	enabled, whyIncomplete := userWorkloadEnabled(s)
	switch {
	case enabled:
		user, _ := userStack.find(s, resource)
		found = append(found, user)
	case whyIncomplete != "" && platform.WhyIncomplete == "":
		found = append(found, Instance{Name: userStack.Instance, WhyIncomplete: whyIncomplete})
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
func userWorkloadEnabled(s *cluster.Snapshot) (enabled bool, whyIncomplete string) {
	if config := platformStack.Get(s); config != nil {
		doc, err := yamldoc.Parse(config.Data[MonitoringDataKey])
		if err != nil {
			return false, ""
		}
		if value := getAnyCase(doc, "enableUserWorkload"); value != nil {
			return value == true, ""
		}
	}
	resource := readClusterMonitoring(s, userDefinedSince)
	namespace := userStack.ConfigMap.Namespace
	switch {
	case resource.whyIncomplete == "":
		return resource.stringAt("spec.userDefined.mode") == "NamespaceIsolated", ""
	// The ClusterMonitoring could not be read, so the user-workload Prometheus shows whether the stack is on.
	case s.Get(cluster.StatefulSets.Ref(namespace, "prometheus-user-workload")) != nil:
		return true, ""
	case s.WhyIncomplete(cluster.StatefulSets, namespace) == "":
		return false, ""
	default:
		return false, resource.whyIncomplete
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
		// The user probably misspelled config.yaml. Adding that key would hide the mistake, and the operator would
		// still ignore the user's settings, such as storage.
		in.ConfigError = "it has " + phrase.List(slices.Sorted(maps.Keys(config.Data))) + " but no " + MonitoringDataKey
		return in, nil
	}
	doc, err := yamldoc.Parse(text)
	if err != nil {
		in.ConfigError = err.Error()
		return in, nil
	}

	field := func(path ...string) edit.Field {
		return edit.At("data", MonitoringDataKey).InYAML(asSpelledIn(doc, path...)...)
	}
	for _, block := range m.blocks {
		if !m.usesBlock(s, block) {
			continue
		}
		// Adding a block to the ConfigMap would make the operator ignore the matching stanza of the ClusterMonitoring.
		couldHideStanza := block.stanza != "" && getAnyCase(doc, block.name) == nil
		switch {
		case couldHideStanza && resource.whyIncomplete != "":
			return Instance{Name: m.Instance, WhyIncomplete: resource.whyIncomplete}, nil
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
		// Keys of removed components are deleted. On a cluster whose infra nodes were set up by hand, harmless keys alone
		// are no reason to edit the ConfigMap.
		if move.Target.DiscoveredPool && len(move.ChangedFields()) == 0 && !m.hasHarmfulObsoleteKey(s, text) {
			return nil
		}
		for _, key := range monitoringconfig.ObsoleteKeys(m.Scope, s.Version()) {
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
	field.Workloads = m.workloads(block)
	field.optional = block.optional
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

// usesBlock reports whether the block has an effect in the cluster's version.
func (m MonitoringStack) usesBlock(s *cluster.Snapshot, block monitoringBlock) bool {
	if block.until != 0 && s.AtLeast(4, block.until+1) {
		return false
	}
	// A feature gate can enable a workload one release before it is on by default.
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
