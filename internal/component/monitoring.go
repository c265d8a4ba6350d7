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

const (
	platformNamespace = "openshift-monitoring"
	userNamespace     = "openshift-user-workload-monitoring"

	// MonitoringDataKey holds the configuration in both ConfigMaps.
	MonitoringDataKey = "config.yaml"
)

// MonitoringStack is one of the two monitoring ConfigMaps.
type MonitoringStack struct {
	Instance  string
	ConfigMap types.NamespacedName
	Scope     monitoringconfig.Scope
	keys      []monitoringKey
}

// monitoringKey is a block of the configuration that takes a placement.
type monitoringKey struct {
	name string
	// stanza is the block's counterpart in the spec of a ClusterMonitoring.
	stanza string
	// since and until are the first and last 4.x minor release in which the block has an effect; 0 is open.
	since, until uint
	workloads    []cluster.Ref
	keepsHistory bool
	// switchable blocks have the key enabled, and optIn ones are off without it. The operator leaves an optional one out
	// for other reasons too.
	switchable, optIn, optional bool
}

// The blocks follow pkg/manifests/types.go in the release branches of openshift/cluster-monitoring-operator.
var (
	platformStack = MonitoringStack{
		Instance:  "monitoring/platform",
		ConfigMap: types.NamespacedName{Namespace: platformNamespace, Name: "cluster-monitoring-config"},
		Scope:     monitoringconfig.Platform,
		keys: []monitoringKey{
			{name: "prometheusOperator", stanza: "prometheusOperatorConfig", workloads: deployments(platformNamespace, "prometheus-operator", "prometheus-operator-admission-webhook")},
			{name: "prometheusK8s", stanza: "prometheusConfig", workloads: statefulSets(platformNamespace, "prometheus-k8s"), keepsHistory: true},
			{name: "alertmanagerMain", stanza: alertmanagerStanza, workloads: statefulSets(platformNamespace, "alertmanager-main"), keepsHistory: true, switchable: true},
			{name: "thanosQuerier", stanza: "thanosQuerierConfig", since: 5, workloads: deployments(platformNamespace, "thanos-querier")},
			{name: "kubeStateMetrics", stanza: "kubeStateMetricsConfig", workloads: deployments(platformNamespace, "kube-state-metrics")},
			{name: "openshiftStateMetrics", stanza: "openShiftStateMetricsConfig", workloads: deployments(platformNamespace, "openshift-state-metrics")},
			{name: "telemeterClient", stanza: "telemeterClientConfig", workloads: deployments(platformNamespace, "telemeter-client"), switchable: true, optional: true},
			{name: "monitoringPlugin", stanza: "monitoringPluginConfig", since: 14, workloads: deployments(platformNamespace, "monitoring-plugin")},
			{name: "metricsServer", stanza: "metricsServerConfig", since: 16, workloads: deployments(platformNamespace, "metrics-server")},
			{name: "k8sPrometheusAdapter", until: 15, workloads: deployments(platformNamespace, "prometheus-adapter")},
			{name: "grafana", until: 10, workloads: deployments(platformNamespace, "grafana"), switchable: true},
		},
	}
	userStack = MonitoringStack{
		Instance:  "monitoring/user-workload",
		ConfigMap: types.NamespacedName{Namespace: userNamespace, Name: "user-workload-monitoring-config"},
		Scope:     monitoringconfig.UserWorkload,
		keys: []monitoringKey{
			{name: "prometheusOperator", workloads: deployments(userNamespace, "prometheus-operator")},
			{name: "prometheus", workloads: statefulSets(userNamespace, "prometheus-user-workload"), keepsHistory: true},
			{name: "thanosRuler", workloads: statefulSets(userNamespace, "thanos-ruler-user-workload")},
			{name: "alertmanager", since: 11, workloads: statefulSets(userNamespace, "alertmanager-user-workload"), keepsHistory: true, switchable: true, optIn: true},
		},
	}
)

var monitoring = Component{
	Name: "monitoring", Title: "Monitoring", Default: true, Operator: "monitoring",
	Kinds: []cluster.Kind{cluster.ConfigMaps.Named(platformStack.ConfigMap, userStack.ConfigMap), ClusterMonitorings},
	Find:  findMonitoring,

	qualifiers: []string{"platform", "platform/cluster", "user-workload"},
}

func findMonitoring(s *cluster.Snapshot) []Instance {
	resource := readClusterMonitoring(s, readsStanzas)
	platform, inStanzas := platformStack.find(s, resource)
	found := []Instance{platform}
	if in, ok := resource.instance(s, inStanzas); ok {
		found = append(found, in)
	}
	switch enabled, unseen := userWorkloadEnabled(s); {
	case enabled:
		user, _ := userStack.find(s, resource)
		found = append(found, user)
	case unseen != "" && platform.Unseen == "":
		found = append(found, Instance{Name: userStack.Instance, Unseen: unseen})
	}
	return found
}

// MonitoringStacks returns the ConfigMaps that the monitoring operator is known to read.
func MonitoringStacks(s *cluster.Snapshot) []MonitoringStack {
	if enabled, _ := userWorkloadEnabled(s); enabled {
		return []MonitoringStack{platformStack, userStack}
	}
	return []MonitoringStack{platformStack}
}

// userWorkloadEnabled reports whether user-workload monitoring is on, or says why that is not known. The ConfigMap
// decides, and where it is silent the ClusterMonitoring does.
func userWorkloadEnabled(s *cluster.Snapshot) (enabled bool, unseen string) {
	if config := platformStack.Get(s); config != nil {
		doc, err := yamldoc.Parse(config.Data[MonitoringDataKey])
		if err != nil {
			return false, ""
		}
		if value, _ := doc.Get(spelling(doc, "enableUserWorkload")...); value != nil {
			return value == true, ""
		}
	}
	resource := readClusterMonitoring(s, readsUserDefined)
	switch {
	case resource.unseen == "":
		return resource.text("spec.userDefined.mode") == "NamespaceIsolated", ""
	case s.Get(cluster.StatefulSets.Ref(userNamespace, "prometheus-user-workload")) != nil:
		return true, ""
	case s.Unseen(cluster.StatefulSets, userNamespace) == "":
		return false, ""
	}
	return false, resource.unseen
}

// Get returns the stack's ConfigMap, or nil.
func (m MonitoringStack) Get(s *cluster.Snapshot) *corev1.ConfigMap {
	return cluster.Get[*corev1.ConfigMap](s, cluster.ConfigMaps, m.ConfigMap.Namespace, m.ConfigMap.Name)
}

// find returns the ConfigMap's instance, and the keys that it leaves to the stanzas of the ClusterMonitoring.
func (m MonitoringStack) find(s *cluster.Snapshot, resource clusterMonitoring) (in Instance, inStanzas []monitoringKey) {
	config := m.Get(s)
	absent := config == nil
	if absent {
		if reason := s.Unseen(cluster.ConfigMaps, m.ConfigMap.Namespace); reason != "" {
			return Instance{Name: m.Instance, Unseen: reason}, nil
		}
		config = &corev1.ConfigMap{}
		config.SetGroupVersionKind(cluster.ConfigMaps.GroupVersionKind)
		config.Namespace, config.Name = m.ConfigMap.Namespace, m.ConfigMap.Name
	}
	if s.Version() == nil {
		return Instance{Name: m.Instance, Unseen: "its keys depend on the cluster's version, and the input has no ClusterVersion"}, nil
	}
	in = Instance{Name: m.Instance, Kind: cluster.ConfigMaps, Object: config, Absent: absent}
	text, ok := config.Data[MonitoringDataKey]
	if !ok && len(config.Data) > 0 {
		// Adding the key would wake the operator up with none of the settings that were meant, storage among them.
		in.ConfigError = "it has " + phrase.List(slices.Sorted(maps.Keys(config.Data))) + " but no " + MonitoringDataKey
		return in, nil
	}
	doc, err := yamldoc.Parse(text)
	if err != nil {
		in.ConfigError = err.Error()
		return in, nil
	}

	body := edit.At("data", MonitoringDataKey)
	for _, key := range m.keys {
		switch mayHide := key.stanza != "" && !hasBlock(doc, key.name); {
		case !key.applies(s):
		case mayHide && resource.unseen != "":
			return Instance{Name: m.Instance, Unseen: resource.unseen}, nil
		case mayHide && resource.sets(key.stanza):
			inStanzas = append(inStanzas, key)
		default:
			key.addPart(s, &in, PlacementField{
				Selector:    body.Inside(spelling(doc, key.name, "nodeSelector")...),
				Tolerations: body.Inside(spelling(doc, key.name, "tolerations")...),
				off:         key.isOff(doc),
			})
		}
	}
	in.Extra = func(move Move) []edit.Change {
		if move.Target.DiscoveredPool && len(move.ChangedFields()) == 0 && !m.mindsObsolete(s, text) {
			return nil
		}
		var removals []edit.Change
		for _, key := range monitoringconfig.Obsolete(m.Scope, s.Version()) {
			removals = append(removals, edit.Change{Field: body.Inside(spelling(doc, key)...)})
		}
		return removals
	}
	return in, inStanzas
}

// addPart gives an instance the key's workloads, placed by the part's fields.
func (k monitoringKey) addPart(s *cluster.Snapshot, in *Instance, part PlacementField) {
	part.Workloads, part.optional = k.workloads, k.optional
	part.fallback = func(w cluster.Workload) Placement { return monitoringFallback(s, w) }
	in.PlacementFields = append(in.PlacementFields, part)
	if k.keepsHistory {
		in.Disruption.MonitoringData = append(in.Disruption.MonitoringData, k.workloads...)
	}
}

// mindsObsolete reports whether the operator does more about an obsolete key than to ignore it.
func (m MonitoringStack) mindsObsolete(s *cluster.Snapshot, text string) bool {
	return slices.ContainsFunc(monitoringconfig.Check(m.Scope, text, s.Version()), func(p monitoringconfig.Problem) bool {
		return p.Cause == monitoringconfig.ObsoleteKey && p.Effect != monitoringconfig.Ignored
	})
}

func (k monitoringKey) isOff(doc *yamldoc.Doc) bool {
	enabled, _ := doc.Get(spelling(doc, k.name, "enabled")...)
	return k.switchable && (enabled == false || k.optIn && enabled == nil)
}

func (k monitoringKey) applies(s *cluster.Snapshot) bool {
	if k.until != 0 && s.AtLeast(4, k.until+1) {
		return false
	}
	// A feature gate can bring a component one release early.
	return s.AtLeast(4, k.since) || s.AtLeast(4, k.since-1) && s.Get(k.workloads[0]) != nil
}

func monitoringFallback(s *cluster.Snapshot, w cluster.Workload) Placement {
	p := Placement{Selector: labels.Set{corev1.LabelOSStable: "linux"}}
	switch name := w.Object.GetName(); {
	case name == "metrics-server" && s.AtLeast(4, 22):
		p.Tolerations = []corev1.Toleration{{Key: cluster.MasterRole, Effect: corev1.TaintEffectNoSchedule}}
	case name == "prometheus-operator":
		if s.Infrastructure().ControlPlaneTopology != configv1.ExternalTopologyMode {
			p.Selector[cluster.MasterRole] = ""
		}
		p.Tolerations = []corev1.Toleration{{Key: cluster.MasterRole, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
	}
	return p
}

// spelling returns the path as the document spells it. Up to 4.18 the operator takes keys in any case, and a second
// block in the right case would hide the first.
func spelling(doc *yamldoc.Doc, path ...string) []string {
	for i, want := range path {
		keys := doc.Keys(path[:i]...)
		if at := slices.IndexFunc(keys, func(k string) bool { return strings.EqualFold(k, want) }); at >= 0 && !slices.Contains(keys, want) {
			path[i] = keys[at]
		}
	}
	return path
}

func deployments(namespace string, names ...string) []cluster.Ref {
	return refs(cluster.Deployments, namespace, names)
}

func statefulSets(namespace string, names ...string) []cluster.Ref {
	return refs(cluster.StatefulSets, namespace, names)
}

func refs(kind cluster.Kind, namespace string, names []string) []cluster.Ref {
	list := make([]cluster.Ref, len(names))
	for i, name := range names {
		list[i] = kind.Ref(namespace, name)
	}
	return list
}
