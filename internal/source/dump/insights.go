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
	"github.com/infranodes/oc-infra/internal/source"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// record says where an Insights archive keeps a resource, an object to a file. Many files name no kind.
// See docs/gathered-data.md in github.com/openshift/insights-operator.
type record struct {
	pattern string
	// inSample is where upstream's sample archive keeps it.
	inSample string
	// gatherer is the name under which gathers.json reports on it.
	gatherer string
	// partial says why the archive does not show them all, if it does not.
	partial string
}

const operatorRecords = "config/clusteroperator/"

var records = map[string]record{
	"nodes":                                {pattern: "config/node/*.json", gatherer: "nodes"},
	"clusterversions.config.openshift.io":  {pattern: "config/version.json"},
	"infrastructures.config.openshift.io":  {pattern: "config/infrastructure.json"},
	"schedulers.config.openshift.io":       {pattern: "config/schedulers/cluster.json"},
	"clusteroperators.config.openshift.io": {pattern: operatorRecords + "*.json"},
	"machines.machine.openshift.io":        {pattern: "config/machines/*/*.json", gatherer: "machines"},
	"storageclasses.storage.k8s.io":        {pattern: "config/storage/storageclasses/*.json", gatherer: "storage_classes"},

	"machineconfigpools.machineconfiguration.openshift.io": {pattern: "config/machineconfigpools/*.json", gatherer: "machine_config_pools"},
	"kubeletconfigs.machineconfiguration.openshift.io":     {pattern: "config/kubeletconfigs/*.json", gatherer: "kubeletconfigs"},
	"dnses.operator.openshift.io":                          {pattern: operatorRecords + "operator.openshift.io/dns/*.json"},
	"configs.imageregistry.operator.openshift.io":          {pattern: operatorRecords + "imageregistry.operator.openshift.io/config/*.json"},
	"imagepruners.imageregistry.operator.openshift.io":     {pattern: operatorRecords + "imageregistry.operator.openshift.io/imagepruner/*.json"},
	"storageclusters.ocs.openshift.io":                     {pattern: "config/storage/*/storageclusters/*.json", gatherer: "storage_cluster"},

	"ingresscontrollers.operator.openshift.io": {pattern: operatorRecords + "operator.openshift.io/ingresscontroller/*/*.json", partial: "has only the default IngressController"},

	"configmaps": {pattern: "config/configmaps/openshift-monitoring/cluster-monitoring-config/config.json"},

	"pods":                                 {pattern: "config/pod/*/*.json", partial: "has only a few of the platform's pods"},
	"persistentvolumes":                    {pattern: "config/persistentvolumes/*.json", partial: "has only monitoring's volumes"},
	"poddisruptionbudgets.policy":          {pattern: "config/pdbs/*/*.json", partial: "has only some disruption budgets"},
	"machinesets.machine.openshift.io":     {pattern: "machinesets/*/*.json", partial: "masks part of each MachineSet"},
	"subscriptions.operators.coreos.com":   {pattern: "config/subscriptions/*/*.json", partial: "has only some Subscriptions"},
	"clusterloggings.logging.openshift.io": {pattern: "config/logging/*/*.json", partial: "has only some ClusterLoggings"},
	"lokistacks.loki.grafana.com":          {pattern: "namespace/*/loki.grafana.com/lokistacks/*.json", inSample: "namespaces/*/loki*.json", partial: "has only some LokiStacks"},
}

// insights is one unpacked Insights archive.
type insights struct {
	byKind map[schema.GroupKind][]*file
	all    []*file
	// reports is empty for an old archive.
	reports []gathererReport
}

type gathererReport struct {
	Name    string   `json:"name"`
	Records int      `json:"records_count"`
	Errors  []string `json:"errors"`
	Panic   any      `json:"panic"`
}

func (t tree) isInsights(dir string, entries []fs.DirEntry) bool {
	return has(entries, "config") && (t.exists(path.Join(dir, "insights-operator/gathers.json")) ||
		t.exists(path.Join(dir, "config/version.json")) && t.exists(path.Join(dir, "config/node")))
}

func newInsights(t tree, root string, kinds []cluster.Kind) *insights {
	var gathers struct {
		Reports []gathererReport `json:"status_reports"`
	}
	// Without the reports, only the files that are present say what was gathered.
	_ = json.Unmarshal(t.small(path.Join(root, "insights-operator/gathers.json")), &gathers)
	in := &insights{byKind: map[schema.GroupKind][]*file{}, reports: gathers.Reports}
	below, err := fs.Sub(t.fsys, root)
	if err != nil {
		in.all = []*file{t.failed(root, err)}
		return in
	}
	for _, kind := range kinds {
		r, recorded := records[source.Name(kind)]
		if !recorded {
			continue
		}
		names, _ := fs.Glob(below, r.pattern)
		if len(names) == 0 && r.inSample != "" {
			names, _ = fs.Glob(below, r.inSample)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return hidden(path.Base(name)) }) {
			f := t.file(path.Join(root, name))
			f.origin, f.rewrite = gathered, func(n *yaml.Node) (*yaml.Node, error) { return restore(kind, n) }
			in.byKind[kind.GroupKind()], in.all = append(in.byKind[kind.GroupKind()], f), append(in.all, f)
		}
	}
	return in
}

// restore makes a record the object that it was taken from, as far as it can be.
func restore(kind cluster.Kind, n *yaml.Node) (*yaml.Node, error) {
	if n.Kind != yaml.MappingNode {
		return nil, errNoObjects
	}
	switch kind.GroupKind() {
	case cluster.ConfigMaps.GroupKind(): // The record is the body of config.yaml.
		// By way of Go values, which the encoder quotes where YAML 1.1 would take a "yes" for a boolean.
		var config any
		if err := n.Decode(&config); err != nil {
			return nil, err
		}
		body, err := yaml.Marshal(config)
		if err != nil {
			return nil, err
		}
		metadata := mappingOf("name", scalarOf(monitoringConfigName))
		setDefault(metadata, "namespace", scalarOf(monitoringNamespace))
		n = mappingOf("data", mappingOf("config.yaml", scalarOf(string(body))))
		setDefault(n, "metadata", metadata)
	case cluster.MachineSets.GroupKind(): // Masked zones and regions must never be cloned.
		template := yamldoc.Field(yamldoc.Field(n, "spec"), "template")
		if provider := yamldoc.Field(yamldoc.Field(template, "spec"), "providerSpec"); provider != nil {
			provider.Content = nil
		}
	}
	setDefault(n, "apiVersion", scalarOf(kind.GroupVersion().String()))
	setDefault(n, "kind", scalarOf(kind.Kind))
	// An operator's resource has only a name and a spec.
	setDefault(n, "metadata", mappingOf("name", scalarOf(yamldoc.FieldText(n, "name"))))
	return n, nil
}

const (
	monitoringNamespace  = "openshift-monitoring"
	monitoringConfigName = "cluster-monitoring-config"
)

func (in *insights) files() []*file { return in.all }

func (in *insights) capturedAt() time.Time { return time.Time{} }

func (in *insights) sight(kind cluster.Kind) cluster.KindCoverage {
	r, recorded := records[source.Name(kind)]
	files := in.byKind[kind.GroupKind()]
	if i := slices.IndexFunc(files, func(f *file) bool { return f.err != nil }); i >= 0 {
		return cluster.KindCoverage{Reason: files[i].unreadable()}
	}
	report, reported := in.report(r.gatherer)
	present := sets.New[cluster.Ref]()
	for _, o := range objectsOf(kind, files) {
		present.Insert(cluster.RefOf(o))
	}
	switch {
	case !recorded || r.partial != "":
		return cluster.KindCoverage{Reason: "an Insights archive " + cmp.Or(r.partial, "has no "+source.Name(kind))}
	case kind.GroupKind() == cluster.ConfigMaps.GroupKind():
		return in.configMapSight(kind, len(files) > 0)
	case reported && (len(report.Errors) > 0 || report.Panic != nil):
		return cluster.KindCoverage{Reason: "Insights failed to gather all " + source.Name(kind)}
	case reported && len(present) < report.Records:
		return cluster.KindCoverage{Reason: fmt.Sprintf("this Insights archive has %d of the %d %s that were gathered", len(present), report.Records, source.Name(kind))}
	case reported || len(files) > 0:
		return cluster.KindCoverage{Complete: true}
	default:
		return cluster.KindCoverage{Reason: "this Insights archive has no " + source.Name(kind)}
	}
}

// configMapSight knows of one ConfigMap, whose absence the gatherer reports as an error.
func (in *insights) configMapSight(kind cluster.Kind, present bool) cluster.KindCoverage {
	report, _ := in.report("config_maps")
	absent := slices.Contains(report.Errors, fmt.Sprintf("configmaps %q not found", monitoringConfigName))
	sight := cluster.KindCoverage{Reason: "this Insights archive does not have that ConfigMap"}
	wantsOthers := len(kind.Only) == 0
	for _, name := range kind.Only {
		wantsOthers = wantsOthers || name.Namespace == monitoringNamespace && name.Name != monitoringConfigName
	}
	if (present || absent) && !wantsOthers {
		sight.Namespaces = sets.New(monitoringNamespace)
	}
	return sight
}

func (in *insights) report(gatherer string) (gathererReport, bool) {
	i := slices.IndexFunc(in.reports, func(r gathererReport) bool { return gatherer != "" && r.Name == "clusterconfig/"+gatherer })
	if i < 0 {
		return gathererReport{}, false
	}
	return in.reports[i], true
}

// masked reports whether Insights has replaced a value, or a support tool part of it.
func masked(value string) bool { return strings.Contains(strings.ToLower(value), "xxxx") }

func scalarOf(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

func mappingOf(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Line: 1, Content: []*yaml.Node{scalarOf(key), value}}
}

func setDefault(n *yaml.Node, key string, value *yaml.Node) {
	if yamldoc.Field(n, key) == nil {
		n.Content = append(n.Content, scalarOf(key), value)
	}
}
