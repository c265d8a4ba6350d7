package dump

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// insightsResource says where an Insights archive stores a resource. Each object has its own file, which often omits the
// kind. See docs/gathered-data.md in github.com/openshift/insights-operator.
type insightsResource struct {
	pattern string
	// samplePattern is where the sample archive in the insights-operator repository stores the resource, if that differs.
	samplePattern string
	// gatherer is the resource's name in the reports of gathers.json.
	gatherer string
	// partial, if set, says why the archive does not have all objects. It follows "an Insights archive" in a message.
	partial string
}

const operatorDir = "config/clusteroperator/"

var insightsResources = map[string]insightsResource{
	"nodes":                                {pattern: "config/node/*.json", gatherer: "nodes"},
	"clusterversions.config.openshift.io":  {pattern: "config/version.json"},
	"infrastructures.config.openshift.io":  {pattern: "config/infrastructure.json"},
	"schedulers.config.openshift.io":       {pattern: "config/schedulers/cluster.json"},
	"clusteroperators.config.openshift.io": {pattern: operatorDir + "*.json"},
	"machines.machine.openshift.io":        {pattern: "config/machines/*/*.json", gatherer: "machines"},
	"storageclasses.storage.k8s.io":        {pattern: "config/storage/storageclasses/*.json", gatherer: "storage_classes"},

	"machineconfigpools.machineconfiguration.openshift.io": {pattern: "config/machineconfigpools/*.json", gatherer: "machine_config_pools"},
	"kubeletconfigs.machineconfiguration.openshift.io":     {pattern: "config/kubeletconfigs/*.json", gatherer: "kubeletconfigs"},
	"dnses.operator.openshift.io":                          {pattern: operatorDir + "operator.openshift.io/dns/*.json"},
	"configs.imageregistry.operator.openshift.io":          {pattern: operatorDir + "imageregistry.operator.openshift.io/config/*.json"},
	"imagepruners.imageregistry.operator.openshift.io":     {pattern: operatorDir + "imageregistry.operator.openshift.io/imagepruner/*.json"},
	"storageclusters.ocs.openshift.io":                     {pattern: "config/storage/*/storageclusters/*.json", gatherer: "storage_cluster"},

	"ingresscontrollers.operator.openshift.io": {
		pattern: operatorDir + "operator.openshift.io/ingresscontroller/*/*.json", partial: "has only the default IngressController",
	},

	"configmaps": {pattern: "config/configmaps/openshift-monitoring/cluster-monitoring-config/config.json"},

	"pods":                                 {pattern: "config/pod/*/*.json", partial: "has only a few of the platform's pods"},
	"persistentvolumes":                    {pattern: "config/persistentvolumes/*.json", partial: "has only the PersistentVolumes of the monitoring stack"},
	"poddisruptionbudgets.policy":          {pattern: "config/pdbs/*/*.json", partial: "has only some PodDisruptionBudgets"},
	"machinesets.machine.openshift.io":     {pattern: "machinesets/*/*.json", partial: "masks part of each MachineSet"},
	"subscriptions.operators.coreos.com":   {pattern: "config/subscriptions/*/*.json", partial: "has only some Subscriptions"},
	"clusterloggings.logging.openshift.io": {pattern: "config/logging/*/*.json", partial: "has only some ClusterLoggings"},
	"lokistacks.loki.grafana.com": {
		pattern: "namespace/*/loki.grafana.com/lokistacks/*.json", samplePattern: "namespaces/*/loki*.json",
		partial: "has only some LokiStacks",
	},
}

// insights is one unpacked Insights archive.
type insights struct {
	byKind   map[schema.GroupKind][]*file
	allFiles []*file
	// reports is the content of gathers.json, which old archives do not have.
	reports []gathererReport
}

// gathererReport is what gathers.json says about one gatherer, which is the part of insights-operator that collects a
// resource.
type gathererReport struct {
	Name    string   `json:"name"`
	Records int      `json:"records_count"`
	Errors  []string `json:"errors"`
	Panic   any      `json:"panic"`
}

func (t tree) isInsights(dir string, entries []fs.DirEntry) bool {
	return hasEntry(entries, "config") && (t.exists(path.Join(dir, "insights-operator/gathers.json")) ||
		t.exists(path.Join(dir, "config/version.json")) && t.exists(path.Join(dir, "config/node")))
}

func newInsights(t tree, root string, kinds []cluster.Kind) *insights {
	var gathers struct {
		Reports []gathererReport `json:"status_reports"`
	}
	// The error is ignored. Without reports, coverage is inferred from the files that are present.
	_ = json.Unmarshal(t.readSmallFile(path.Join(root, "insights-operator/gathers.json")), &gathers)
	in := &insights{byKind: map[schema.GroupKind][]*file{}, reports: gathers.Reports}
	rootFS, err := fs.Sub(t.fsys, root)
	if err != nil {
		in.allFiles = []*file{t.failedFile(root, err)}
		return in
	}
	for _, kind := range kinds {
		resource, supported := insightsResources[source.KindName(kind)]
		if !supported {
			continue
		}
		names, _ := fs.Glob(rootFS, resource.pattern)
		if len(names) == 0 && resource.samplePattern != "" {
			names, _ = fs.Glob(rootFS, resource.samplePattern)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return isHidden(path.Base(name)) }) {
			f := t.file(path.Join(root, name))
			f.origin = writtenByTool
			f.rewrite = func(n *yaml.Node) (*yaml.Node, error) { return insightsObject(kind, n) }
			in.byKind[kind.GroupKind()] = append(in.byKind[kind.GroupKind()], f)
			in.allFiles = append(in.allFiles, f)
		}
	}
	return in
}

// insightsObject turns the content of an Insights file into a Kubernetes object, by adding the fields that Insights omits.
func insightsObject(kind cluster.Kind, n *yaml.Node) (*yaml.Node, error) {
	if n.Kind != yaml.MappingNode {
		return nil, errNoObjects
	}
	switch kind.GroupKind() {
	case cluster.ConfigMaps.GroupKind():
		var err error
		if n, err = monitoringConfigMap(n); err != nil {
			return nil, err
		}
	case cluster.MachineSets.GroupKind():
		// Insights masks zones and regions. Empty the providerSpec, so that no plan copies it into a new MachineSet.
		template := yamldoc.Field(yamldoc.Field(n, "spec"), "template")
		if provider := yamldoc.Field(yamldoc.Field(template, "spec"), "providerSpec"); provider != nil {
			provider.Content = nil
		}
	}
	setIfMissing(n, "apiVersion", scalarNode(kind.GroupVersion().String()))
	setIfMissing(n, "kind", scalarNode(kind.Kind))
	// The file of an operator's custom resource has only the keys "name" and "spec".
	setIfMissing(n, "metadata", mappingNode("name", scalarNode(yamldoc.FieldText(n, "name"))))
	return n, nil
}

// monitoringConfigMap rebuilds cluster-monitoring-config from its Insights file, which holds only the content of the key
// config.yaml.
func monitoringConfigMap(config *yaml.Node) (*yaml.Node, error) {
	// Encoding Go values instead of the node quotes strings such as "yes", which YAML 1.1 would read as booleans.
	var settings any
	if err := config.Decode(&settings); err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(settings)
	if err != nil {
		return nil, err
	}
	metadata := mappingNode("name", scalarNode(monitoringConfigName))
	setIfMissing(metadata, "namespace", scalarNode(monitoringNamespace))
	configMap := mappingNode("data", mappingNode("config.yaml", scalarNode(string(text))))
	setIfMissing(configMap, "metadata", metadata)
	return configMap, nil
}

const (
	monitoringNamespace  = "openshift-monitoring"
	monitoringConfigName = "cluster-monitoring-config"
)

func (in *insights) files() []*file { return in.allFiles }

func (in *insights) capturedAt() time.Time { return time.Time{} }

func (in *insights) coverage(kind cluster.Kind) cluster.KindCoverage {
	resource, supported := insightsResources[source.KindName(kind)]
	files := in.byKind[kind.GroupKind()]
	if f, ok := firstUnreadable(files); ok {
		return cluster.KindCoverage{Reason: f.unreadableReason()}
	}
	report, reported := in.report(resource.gatherer)
	present := sets.New(lists.Map(objectsOf(kind, files), cluster.RefOf)...)
	switch {
	case !supported || resource.partial != "":
		return cluster.KindCoverage{Reason: "an Insights archive " + cmp.Or(resource.partial, "has no "+source.KindName(kind))}
	case kind.GroupKind() == cluster.ConfigMaps.GroupKind():
		return in.configMapCoverage(kind)
	case reported && (len(report.Errors) > 0 || report.Panic != nil):
		return cluster.KindCoverage{Reason: "Insights failed to gather all " + source.KindName(kind)}
	case reported && len(present) < report.Records:
		return cluster.KindCoverage{Reason: fmt.Sprintf("this Insights archive has %d of the %d %s that were gathered",
			len(present), report.Records, source.KindName(kind))}
	case reported || len(files) > 0:
		return cluster.KindCoverage{Complete: true}
	default:
		return cluster.KindCoverage{Reason: "this Insights archive has no " + source.KindName(kind)}
	}
}

// configMapCoverage returns the coverage of ConfigMaps, of which only cluster-monitoring-config is read. That ConfigMap is
// known not to exist if the gatherer reported a "not found" error for it.
func (in *insights) configMapCoverage(kind cluster.Kind) cluster.KindCoverage {
	present := len(in.byKind[kind.GroupKind()]) > 0
	report, _ := in.report("config_maps")
	absent := slices.Contains(report.Errors, fmt.Sprintf("configmaps %q not found", monitoringConfigName))
	coverage := cluster.KindCoverage{Reason: "this Insights archive does not have that ConfigMap"}
	wantsOtherConfigMaps := len(kind.OnlyObjects) == 0
	for _, name := range kind.OnlyObjects {
		wantsOtherConfigMaps = wantsOtherConfigMaps || name.Namespace == monitoringNamespace && name.Name != monitoringConfigName
	}
	if (present || absent) && !wantsOtherConfigMaps {
		coverage.Namespaces = sets.New(monitoringNamespace)
	}
	return coverage
}

func (in *insights) report(gatherer string) (gathererReport, bool) {
	return lists.Find(in.reports, func(r gathererReport) bool { return gatherer != "" && r.Name == "clusterconfig/"+gatherer })
}

// isMasked reports whether Insights or a support tool has replaced all or part of a value with x's.
func isMasked(value string) bool { return strings.Contains(strings.ToLower(value), "xxxx") }

func scalarNode(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func mappingNode(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Line: 1, Content: []*yaml.Node{scalarNode(key), value}}
}

func setIfMissing(n *yaml.Node, key string, value *yaml.Node) {
	if yamldoc.Field(n, key) == nil {
		n.Content = append(n.Content, scalarNode(key), value)
	}
}
