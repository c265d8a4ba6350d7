package report

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

// printed returns what a function prints on a terminal with the given settings.
func printed(t *testing.T, terminal Terminal, show func(Terminal) error) string {
	t.Helper()
	var out strings.Builder
	terminal.Out, terminal.Program = &out, "oc infra"
	if err := show(terminal); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func emptyPlan(phases ...plan.Phase) *plan.Plan {
	s := cluster.New(cluster.Origin{})
	return &plan.Plan{Before: s, After: s, Phases: phases}
}

// largePlan has every section, and lists that are too long to show. The suffix is added to each text that a cluster supplies.
func largePlan(suffix string) *plan.Plan {
	nodes, clearing := plan.Phase{PhaseID: plan.PhaseID{Stage: plan.StageNodes}}, plan.Phase{PhaseID: plan.PhaseID{Stage: plan.StageClear}}
	p := emptyPlan()
	for i := range 6 {
		nodes.Steps = append(nodes.Steps, plan.Step{
			Stage: plan.StageNodes, Action: plan.Patch, Object: cluster.Nodes.Ref("", fmt.Sprint("node-", i, suffix)), Summary: "label and taint" + suffix,
			Before: map[string]any{}, After: map[string]any{"spec": map[string]any{"note" + suffix: suffix}},
		})
	}
	for i := range 15 {
		workload := cluster.Deployments.Ref(fmt.Sprint("team-", i), "web"+suffix)
		for j := range 2 {
			pod := cluster.Pods.Ref(workload.Namespace, fmt.Sprint("web-", j))
			clearing.Steps = append(clearing.Steps, plan.Step{Stage: plan.StageClear, Action: plan.Evict, Object: pod, Workload: workload})
		}
		p.Forecast = append(p.Forecast, forecast.Result{Workload: workload, Pods: 2, Placed: 2})
		p.Findings = append(p.Findings, plan.Finding{Existing: true, Finding: finding.Finding{
			Rule: "agent-shut-out", Severity: finding.Warning, Object: cluster.DaemonSets.Ref(workload.Namespace, "agent"),
			Message: fmt.Sprint("The DaemonSet cannot run on ", i+2, " nodes.", suffix), Fix: finding.Advice("Let it tolerate the taint." + suffix),
		}})
	}
	p.Phases = []plan.Phase{nodes, clearing}
	p.Deferred = []plan.Step{{Stage: plan.StageSeal, Action: plan.Delete, Object: cluster.MachineSets.Ref(cluster.MachineNamespace, "old")}}
	p.Pools = []plan.Pool{{
		Name: "infra", Selector: map[string]string{cluster.InfraRole: suffix}, Taints: []corev1.Taint{{Key: "infra" + suffix, Effect: "NoSchedule"}},
		Zones: []string{"a" + suffix}, Nodes: []string{"node-0"}, NewNodes: []string{"x", "y"}, Components: []string{"router/default" + suffix},
	}}
	p.Forecast = append(p.Forecast,
		forecast.Result{Workload: cluster.StatefulSets.Ref("db", "postgres"), Pods: 3, Placed: 1, Reasons: []forecast.Reason{{Message: "no node has room" + suffix}}},
		forecast.Result{Workload: cluster.Deployments.Ref("db", "cache"), Pods: 2, Placed: 2, Uncertain: true, Notes: []string{"it depends on the order" + suffix}},
	)
	risk := func(rule, name string, accepted bool) plan.Finding {
		return plan.Finding{Risk: true, Blocks: !accepted, Accepted: accepted, Finding: finding.Finding{
			Rule: rule, Severity: finding.Error, Object: cluster.Nodes.Ref("", name+suffix), Message: "The node reboots.",
			Fix: finding.Advice("Drain it first:").Run("oc", "adm", "drain", name,
				"--ignore-daemonsets", "--delete-emptydir-data", "--timeout=10m", "--skip-wait-for-delete-timeout=60"),
		}}
	}
	p.Findings = append(p.Findings,
		risk("node-reboot", "node-0", false), risk("node-reboot", "node-1", false), risk("kubelet-config-lost", "node-0", false), risk("gitops-owned", "node-2", true))
	p.Unchecked = []finding.Unchecked{{Rule: "app-on-infra", Reason: "pods are forbidden" + suffix}, {Rule: "undersized", Reason: "pods are forbidden" + suffix}}
	p.Notes, p.Suggested = []string{"A note." + suffix}, []string{"gitops", "acm"}
	return p
}
