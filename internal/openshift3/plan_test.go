package openshift3_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/source/inventory/inventorytest"
)

const yamlHosts = `OSEv3:
  vars:
    openshift_release: "3.7"
    openshift_metrics_install_metrics: yes
    openshift_metrics_heapster_nodeselector:
      region: primary
  children:
    masters:
      hosts:
        m:
    nodes:
      hosts:
        m:
        n1:
          ansible_password: hunter2
        n[2:5]:
          openshift_node_labels:
            zone: default
`

// fixable are inventories that have no finding once a plan's edits are made.
var fixable = map[string]struct {
	inventory, nodes, command string
	// ansible also has ansible-inventory read the result, which takes about a second.
	ansible bool
}{
	"labels": {
		hosts("3.9", "m\nn[1:5] ansible_password=hunter2 openshift_node_labels=\"{'region': 'primary', 'rack': 'a'}\"\n", "openshift_logging_install_logging=true"),
		"n1,n2,n3", "oc label node n1 node-role.kubernetes.io/compute- region=infra --overwrite", true,
	},
	"groups": {
		hosts("3.11", "m openshift_node_group_name=node-config-master\nn[1:3] openshift_node_group_name=node-config-compute\n", "openshift_metrics_install_metrics=true"),
		"m,n1,n2", "oc label node m node-role.kubernetes.io/infra=true --overwrite", true,
	},
	"a new custom group": {hosts("3.11", strings.Replace(grouped, "i[1:3]", "i[1:2]", 1), customGroups), "m", "oc label node m node-role.kubernetes.io/infra=true --overwrite", true},
	"YAML":               {yamlHosts, "n1,n2,n3", "oc label node n1 region=infra --overwrite", true},
	"an infra selector that no default group has": {
		hosts("3.11", grouped, "openshift_hosted_infra_selector=env=infra"), "i1,i2,i3", "oc label node i1 env=infra --overwrite", false,
	},
	"all-in-one": {hosts("3.11", grouped+"m openshift_node_group_name=node-config-all-in-one\n"), "m", "oc label node m node-role.kubernetes.io/compute- --overwrite", false},
	"a node's own name": {
		hosts("3.9", strings.Replace(labelled, "i[1:3]", "i[1:2]", 1)+"n1 openshift_hostname=N1.internal\n"),
		"n1.internal", "oc label node n1.internal node-role.kubernetes.io/compute- region=infra --overwrite", false,
	},
	"no default selector":  {hosts("3.6", labelled), "", "", false},
	"a misspelt selector":  {hosts("3.9", labelled, "openshift_router_selector='region=ifnra'"), "", "", false},
	"a malformed selector": {hosts("3.9", labelled, "openshift_hosted_registry_selector={'region': 'infra'}"), "", "", false},
	"an infra label that the installer does not know": {
		hosts("3.9", strings.ReplaceAll(labelled, "region", "env"), "openshift_hosted_router_selector=env=infra", "openshift_hosted_registry_selector=env=infra"),
		"", "oc label node i1 node-role.kubernetes.io/compute- --overwrite", false,
	},
}

func plan(t *testing.T, text, nodes string) *result.OpenShift3Plan {
	t.Helper()
	p, err := read(t, text).Plan(strings.FieldsFunc(nodes, func(r rune) bool { return r == ',' }))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// edited makes a plan's edits, starting with the last so that the line numbers stay correct.
func edited(text string, p *result.OpenShift3Plan) string {
	lines := strings.Split(text, "\n")
	for _, e := range slices.Backward(p.Edits) {
		lines = slices.Replace(lines, e.Line-1, e.Line-1+e.Remove, e.Text...)
	}
	return strings.Join(lines, "\n")
}

func TestThePrintedLinesFixTheInventory(t *testing.T) {
	for name, c := range fixable {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if len(read(t, c.inventory).Audit().Findings) == 0 {
				t.Fatal("there is nothing to fix")
			}
			p := plan(t, c.inventory, c.nodes)
			wantNoSecret(t, p)
			if first := append(p.Commands, "")[0]; first != c.command || p.Blocked || len(p.Findings) > 0 {
				t.Errorf("the plan has the commands %q, and the findings %+v", p.Commands, p.Findings)
			}
			text := edited(c.inventory, p)
			if got := summarize(read(t, text).Audit().Findings); got != "" {
				t.Errorf("%s remains in:\n%s", got, text)
			}
			if again := plan(t, text, c.nodes); len(again.Edits)+len(again.Commands) > 0 {
				t.Errorf("a second plan has %+v and %q", again.Edits, again.Commands)
			}
			if c.ansible {
				t.Run("as Ansible reads it", func(t *testing.T) { ansibleAgrees(t, text) })
			}
		})
	}
}

func ansibleAgrees(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	listing, err := inventorytest.List(t, path)
	if err != nil {
		t.Fatal(err)
	}
	c := read(t, string(listing))
	if diff := cmp.Diff(read(t, text).Overview(), c.Overview()); diff != "" || len(c.Audit().Findings) > 0 {
		t.Errorf("%s remains, or the cluster differs:\n%s", summarize(c.Audit().Findings), diff)
	}
}

func TestBlockedPlans(t *testing.T) {
	const bare = "m\nn[1:3]\n"
	for _, c := range []struct{ inventory, nodes, blockers string }{
		{hosts("3.9", bare), "", "placement-unschedulable! registry router; too-few-infra-nodes"},
		{hosts("3.9", bare), "n1,n2,n3", "no-workers-left!"},
		{hosts("3.9", bare, "openshift_hosted_router_replicas=2"), "n1", "placement-unschedulable! router"},
		{hosts("3.11", grouped+"x\n"), "n1", ""},
	} {
		p := plan(t, c.inventory, c.nodes)
		var blockers []finding.Finding
		for _, f := range p.Findings {
			if f.Blocks {
				blockers = append(blockers, f.Finding)
			}
		}
		if got := summarize(blockers); got != c.blockers || p.Blocked != (got != "") {
			t.Errorf("--nodes %s is blocked by %q, want %q", c.nodes, got, c.blockers)
		}
	}
}

func TestPlansThatCannotBeWritten(t *testing.T) {
	for _, c := range []struct{ inventory, node, want string }{
		{hosts("3.9", labelled), "nx", `there is no node "nx"`},
		{hosts("3.9", "n\n"), "m", "m is not in the group nodes"},
		{hosts("3.9", labelled, "openshift_hosted_infra_selector={{ hunter2 }}"), "n1", "cannot tell what makes an infra node"},
		{hosts("3.9", "m\nn openshift_node_labels='{{ hunter2 }}'\n"), "n", "add region=infra to the labels of n by hand"},
		{hosts("3.11", grouped, strings.Replace(customGroups, "'{{ e }}'", "[{'key': 'password', 'value': 'hunter2'}]", 1)), "m", "no node group fits"},
	} {
		_, err := read(t, c.inventory).Plan([]string{c.node})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
