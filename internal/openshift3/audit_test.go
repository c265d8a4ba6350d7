package openshift3_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/openshift3"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// The hosts of a cluster without problems, with node labels and with node groups.
const (
	labelled = "m\ni[1:3] openshift_node_labels=\"{'region': 'infra'}\"\nn[1:4] openshift_node_labels=\"{'region': 'primary'}\"\n"
	grouped  = "m openshift_node_group_name=node-config-master\ni[1:3] openshift_node_group_name=node-config-infra\nn[1:4] openshift_node_group_name=node-config-compute\n"

	customGroups = "openshift_node_groups=[{'name': 'node-config-master', 'labels': ['node-role.kubernetes.io/master=true']}, " +
		"{'name': 'node-config-infra', 'labels': ['node-role.kubernetes.io/infra=true'], 'edits': '{{ e }}'}, " +
		"{'name': 'node-config-compute', 'labels': ['node-role.kubernetes.io/compute=true']}]"
)

// hosts returns an inventory whose one master is m.
func hosts(release, nodes string, vars ...string) string {
	if release != "" {
		vars = append(vars, "openshift_release="+release)
	}
	return "[OSEv3:children]\nmasters\nnodes\n[masters]\nm\n[nodes]\n" + nodes + "[OSEv3:vars]\noreg_auth_password=hunter2\n" + strings.Join(vars, "\n") + "\n"
}

func read(t *testing.T, text string) *openshift3.Cluster {
	t.Helper()
	inv, err := inventory.Parse(strings.NewReader(text), "hosts")
	if err != nil {
		t.Fatal(err)
	}
	c, err := openshift3.FromInventory(inv)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// summarize lists each rule as "rule object object", with a ! after an error.
func summarize(findings []finding.Finding) string {
	var text strings.Builder
	for i, f := range findings {
		if i == 0 || f.Rule != findings[i-1].Rule {
			text.WriteString("; " + f.Rule + map[finding.Severity]string{finding.Error: "!"}[f.Severity])
		}
		if f.Object.Kind != cluster.Infrastructures.Kind {
			text.WriteString(" " + f.Object.Name)
		}
	}
	return strings.TrimPrefix(text.String(), "; ")
}

func unchecked(r *result.Audit) (rules []string) {
	for _, u := range r.Unchecked {
		rules = append(rules, u.Rule)
	}
	return rules
}

func wantNoSecret(t *testing.T, documents ...any) {
	t.Helper()
	if text, err := json.Marshal(documents); err != nil || strings.Contains(string(text), "hunter2") {
		t.Errorf("%v: %s", err, text)
	}
}

func TestAudit(t *testing.T) {
	always := unchecked(read(t, hosts("3.11", grouped)).Audit())
	for name, c := range map[string]struct{ inventory, findings, unchecked string }{
		"valid labels":  {inventory: hosts("3.9", labelled)},
		"valid groups":  {inventory: hosts("v3.11.88", grouped, customGroups)},
		"3.10 unquoted": {inventory: hosts("3.10", grouped)},
		"no infra host": {
			inventory: hosts("3.11", strings.Replace(grouped, "-infra", "-compute", 1)),
			findings:  "placement-unschedulable! monitoring registry router; too-few-infra-nodes",
		},
		"a misspelt selector": {
			inventory: hosts("3.9", labelled, "openshift_router_selector='region=ifnra'"), findings: "placement-unschedulable! router",
		},
		"a comment in a selector": {
			inventory: hosts("3.9", labelled, "openshift_hosted_router_selector=region=infra # hunter2"),
			findings:  "placement-unschedulable! router", unchecked: "component-off-infra",
		},
		"more routers than hosts": {inventory: hosts("3.9", labelled, "openshift_hosted_router_replicas=4"), findings: "placement-unschedulable! router"},
		"unschedulable infra hosts": {
			inventory: hosts("3.9", labelled+"i[1:3] openshift_schedulable=false\n"), findings: "placement-unschedulable! registry router",
		},
		"router shards": {
			inventory: hosts("3.9", labelled, "openshift_hosted_routers=[{'name': 'a', 'selector': 'region=primary'}, {'name': 'b', 'selector': 'x=y'}]"),
			findings:  "placement-unschedulable! router/b",
		},
		"unpinned logging and metrics": {
			inventory: hosts("3.9", labelled, "openshift_logging_install_logging=True", "openshift_metrics_install_metrics=yes", "openshift_logging_es_nodeselector={'region': 'infra'}"),
			findings:  "component-off-infra logging metrics",
		},
		"pinned to workers":          {inventory: hosts("3.9", labelled, "openshift_hosted_registry_selector=region=primary"), findings: "component-off-infra registry"},
		"no default selector in 3.7": {inventory: hosts("3.7", labelled), findings: "infra-not-isolated i1 i2 i3"},
		"an empty default selector":  {inventory: hosts("3.11", grouped, "osm_default_node_selector=''"), findings: "infra-not-isolated i1 i2 i3"},
		"all roles on one host":      {inventory: hosts("3.11", grouped+"m openshift_node_group_name=node-config-all-in-one\n"), findings: "infra-not-isolated m"},
		"nowhere for applications":   {inventory: hosts("3.9", labelled, "osm_default_node_selector=region=apps"), findings: "no-workers-left!"},
		"a custom infra selector":    {inventory: hosts("3.9", strings.ReplaceAll(labelled, "region", "env"), "openshift_hosted_infra_selector=env=infra")},
		"a custom infra label in the components' selectors": {
			inventory: hosts("3.9", strings.ReplaceAll(labelled, "region", "env"), "openshift_hosted_router_selector=env=infra", "openshift_hosted_registry_selector=env=infra"),
			findings:  "infra-not-isolated i1 i2 i3",
		},
		"labels as a string": {inventory: hosts("3.9", "m\nn\n[infra]\ni[1:3]\n[nodes:children]\ninfra\n[infra:vars]\nopenshift_node_labels=\"{'region': 'infra'}\"\n")},
		"one zone": {
			inventory: hosts("3.9", strings.NewReplacer("'infra'", "'infra', 'zone': 'a'", "'primary'", "'primary', 'zone': 'b'").Replace(labelled)), findings: "single-zone",
		},
		"missing and undefined groups": {
			inventory: hosts("3.11", grouped+"x\ny openshift_node_group_name=node-config-master-infra\n", customGroups), findings: "node-group-invalid! x y",
		},
		"a group twice":  {inventory: hosts("3.11", grouped, strings.Replace(customGroups, "[", "[{'name': 'node-config-infra', 'labels': ['node-role.kubernetes.io/infra=true']}, ", 1)), findings: "node-group-invalid!"},
		"labels in 3.11": {inventory: hosts("3.11", grouped+"i1 openshift_node_labels={}\n"), findings: "wrong-node-scheme! i1"},
		"labels in 3.10": {inventory: hosts("v3.10", grouped+"i1 openshift_node_labels={}\n"), findings: "wrong-node-scheme i1"},
		"groups in 3.9":  {inventory: hosts("3.9", labelled+"x openshift_node_group_name=node-config-infra\n"), findings: "wrong-node-scheme! x"},
		"no release":     {inventory: hosts("", labelled), unchecked: "infra-not-isolated node-group-invalid wrong-node-scheme"},
		"a template for a selector": {
			inventory: hosts("3.11", grouped, "openshift_hosted_router_selector={{ hunter2 }}"), unchecked: "component-off-infra placement-unschedulable",
		},
		"a template for a group": {
			inventory: hosts("3.11", strings.Replace(grouped, "node-config-infra", "'{{ hunter2 }}'", 1)),
			unchecked: "component-off-infra infra-not-isolated node-group-invalid placement-unschedulable too-few-infra-nodes",
		},
		"a template that does not matter": {inventory: hosts("3.9", strings.Replace(labelled, "'infra'", "'infra', 'rack': '{{ hunter2 }}'", 1))},
	} {
		t.Run(name, func(t *testing.T) {
			cl := read(t, c.inventory)
			report := cl.Audit()
			if got := summarize(report.Findings); got != c.findings {
				t.Errorf("findings: %s\nwant: %s\n%+v", got, c.findings, report.Findings)
			}
			more := slices.DeleteFunc(unchecked(report), func(rule string) bool { return slices.Contains(always, rule) })
			if got := strings.Join(more, " "); got != c.unchecked {
				t.Errorf("unchecked: %s\nwant: %s", got, c.unchecked)
			}
			wantNoSecret(t, report, cl.Overview(), cl.ReplacementLayout())
		})
	}
}

func TestEveryRuleIsCheckedOrListedAsUnchecked(t *testing.T) {
	checked := []string{
		"placement-unschedulable", "no-workers-left", "infra-not-isolated", "component-off-infra", "too-few-infra-nodes",
		"drain-blocked", "upgrade-blocked", // only for an upgrade
	}
	listed := unchecked(read(t, hosts("3.11", grouped)).Audit())
	for _, rule := range audit.Rules() {
		if slices.Contains(checked, rule.Name) == slices.Contains(listed, rule.Name) {
			t.Errorf("%s must be either checked or listed as unchecked", rule.Name)
		}
	}
}

func roles(c *openshift3.Cluster) (list []string) {
	for _, n := range c.Overview().Nodes {
		list = append(list, n.Name+" "+strings.Join(n.Roles, ","))
	}
	return list
}

func TestARangeOfInfraHosts(t *testing.T) {
	for _, variable := range []string{`openshift_node_labels="{'region': 'infra', 'zone': 'default'}"`, "openshift_node_group_name='node-config-infra'"} {
		got := roles(read(t, "[nodes]\nose3-infra[1:2].example.com "+variable))
		if diff := cmp.Diff([]string{"ose3-infra1.example.com infra", "ose3-infra2.example.com infra"}, got); diff != "" {
			t.Errorf("%s:\n%s", variable, diff)
		}
	}
}

func TestNodeLists(t *testing.T) {
	const role = cluster.RolePrefix
	for _, c := range []struct {
		kubelet       string
		labels, roles []string
	}{
		{"v1.11.0+d4cacc0", []string{role + "master=true," + role + "infra=true", role + "compute=true"}, []string{"n0 infra,master", "n1 compute"}},
		{"v1.7.6+a08f5eeb62", []string{"region=infra", "region=primary"}, []string{"n0 infra", "n1 compute"}},
		{"", []string{"region=infra", role + "compute=true"}, []string{"n0 infra", "n1 compute"}},
		{"v1.33.5", []string{"region=infra", role + "compute=true"}, nil},
		{"", []string{"region=infra", role + "worker="}, nil},
		{"", []string{role + "infra=true"}, nil},
	} {
		var nodes []cluster.Object
		for i, text := range c.labels {
			n := &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
			n.Name, n.Status.NodeInfo.KubeletVersion = fmt.Sprint("n", i), c.kubelet
			n.Labels, _ = labels.ConvertSelectorToLabelsMap(text)
			nodes = append(nodes, n)
		}
		var got []string
		if cl := openshift3.FromNodes(cluster.New(cluster.Origin{}, nodes...)); cl != nil {
			got = roles(cl)
		}
		if diff := cmp.Diff(c.roles, got); diff != "" {
			t.Errorf("%s %v:\n%s", c.kubelet, c.labels, diff)
		}
	}
}
