package cli_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

func safetyPlan(t *testing.T, codes []int, name string, more ...string) report.PlanDocument {
	t.Helper()
	return decode[report.PlanDocument](t, run(t, codes, caseArgs(t, "safety/"+name, append(more, "-o", "json")...)...))
}

// findingOf returns a plan's finding of a rule on the named object.
func findingOf(t *testing.T, p report.PlanDocument, rule, name string) plan.Finding {
	t.Helper()
	i := slices.IndexFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == rule && f.Object.Name == name })
	if i < 0 {
		t.Fatalf("no finding %s on %s among %+v", rule, name, p.Findings)
	}
	return p.Findings[i]
}

func removedNames(p report.PlanDocument) (names []string) {
	for _, r := range p.Removes {
		names = append(names, r.Object.Name)
	}
	return names
}

func unwrapped(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestCopiesAreLeftAlone(t *testing.T) {
	t.Parallel()
	for name, copied := range map[string]string{"copied-machineset.yaml": "shop-7kq2m-batch", "copied-healthcheck.yaml": "workers-health"} {
		from := []string{"--from", sample, "--from", casesDir + "/safety/" + name, "-o", "json"}
		for _, command := range [][]string{{"plan"}, {"revert", "--all", "--dry-run"}} {
			p := decode[report.PlanDocument](t, run(t, succeeds, append(command, from...)...))
			if findingOf(t, p, "ownership-unproven", copied).Blocks {
				t.Errorf("%s: the copy blocks %v", name, command)
			}
			if command[0] == "plan" && len(stepsOn(p, "IngressController")) != 1 {
				t.Errorf("%s: the plan does not move the router: %+v", name, p.Steps)
			}
			for _, step := range p.Steps {
				if strings.Contains(step.Object.Name, "batch") || step.Object.Name == copied || step.Action == plan.Evict {
					t.Errorf("%s: %v would %s %s", name, command, step.Action, step.Object)
				}
			}
		}
	}
}

func TestASecondPoolLeavesHandMadeSets(t *testing.T) {
	t.Parallel()
	p := safetyPlan(t, succeeds, "new-pool-takes-hand-made-sets.layout.yaml")
	if diff := cmp.Diff([]string{"infra-0", "infra-1", "infra-2"}, p.Pools[0].Nodes); diff != "" {
		t.Errorf("the nodes of pool infra (-want +got):\n%s", diff)
	}
	if edge := p.Pools[1]; len(edge.Nodes) > 0 || edge.NewNodes != 2 || len(p.Removes) > 0 {
		t.Errorf("got pool %+v and the removals %v, want two new nodes and no removal", edge, p.Removes)
	}

	from := []string{"plan", "--from", casesDir + "/field/base/hand-built.yaml", "--from", casesDir + "/safety/base/sets-by-hand.yaml", "-o", "json", "-f"}
	layout := func(pools string) string {
		return write(t, "{apiVersion: infranodes.dev/v1alpha1, kind: InfraLayout, spec: {pools: "+pools+"}}")
	}
	for _, pools := range []string{
		"[{name: edge, machines: {replicas: 2, instanceType: c6i.xlarge}}, {name: main, machines: {}}]",
		"[{name: edge}, {name: infra}]",
		"[{name: main, nodes: {names: [infra-0]}}, {name: edge, machines: {replicas: 2, instanceType: c6i.xlarge}}]",
	} {
		p := decode[report.PlanDocument](t, run(t, answers, append(from, layout(pools))...))
		edge := p.Pools[slices.IndexFunc(p.Pools, func(p report.PoolDocument) bool { return p.Name == "edge" })]
		if len(edge.Nodes) > 0 || len(p.Removes) > 0 {
			t.Errorf("%s: edge takes %v, and %v are removed", pools, edge.Nodes, p.Removes)
		}
	}
	run(t, []int{2}, append(from, layout("[{name: edge}, {name: main}]"))...)
}

func TestRemovalsComeFirst(t *testing.T) {
	t.Parallel()
	const name = "pool-left-out-deletes-machines.layout.yaml"
	p := safetyPlan(t, succeeds, name)
	if diff := cmp.Diff([]string{"infra-0", "infra-1", "infra-2"}, removedNames(p)); diff != "" || p.Removes[0].Reason != "the layout no longer has pool infra" {
		t.Errorf("got %+v (-want +got):\n%s", p.Removes, diff)
	}
	verdict, _, _ := strings.Cut(run(t, succeeds, caseArgs(t, "safety/"+name)...), "Machines to remove")
	wantAll(t, unwrapped(verdict), "It removes 3 machines: infra-0, infra-1 and infra-2.")
	wantAll(t, run(t, succeeds, caseArgs(t, "safety/"+name, "-o", "html")...), "This plan removes 3 machines: infra-0, infra-1 and infra-2.", "the layout no longer has pool infra")
	if p := safetyPlan(t, succeeds, name, "--until", "components"); len(p.Removes) > 0 {
		t.Errorf("a run that stops before the removals lists %v", p.Removes)
	}

	guarded := write(t, read(t, casesDir+"/safety/"+name)+"  machineRemoval: RequireAcceptance\n")
	if f := findingOf(t, safetyPlan(t, blocked, name, "-f", guarded), "machines-removed", "infra-1"); !f.Blocks || !f.Risk {
		t.Errorf("got %+v, want a risk that blocks", f)
	}
	safetyPlan(t, blocked, name, "-f", guarded, "--accept", "machines-removed:infra-0")
	safetyPlan(t, succeeds, name, "-f", guarded, "--accept", "machines-removed")
	wantAll(t, run(t, succeeds, "init", "--from", sample), "\n  machineRemoval: RequireAcceptance\n")
}

func TestBlockedSafetyCases(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]struct {
		rule, object, says string
		risk               bool
	}{
		"elasticsearch-without-volume.yaml":    {"pod-data-loss", "elasticsearch-cdm-x1-1", "emptyDir elasticsearch-storage", true},
		"registry-on-hostpath-volume.yaml":     {"registry-data-loss", "cluster", "hostPath PersistentVolume registry", true},
		"health-check-over-local-volume.yaml":  {"health-check-data-loss", "infra-2", "local volume prometheus-0", false},
		"hostpath-volume-machine-removed.yaml": {"unsupported-cluster", "infra-2", "hostPath PersistentVolume vault-data", false},
		"released-volume-machine-removed.yaml": {"unsupported-cluster", "infra-2", "retained volume metrics-archive", false},
		"machines-unseen-skips-guards.yaml":    {"unsupported-cluster", "shop-7kq2m-infra-us-east-1c", "which nodes would be removed", false},
		"revert-under-unread-router.yaml":      {"unsupported-cluster", "router", "listing ingresscontrollers is forbidden", false},
		"revert-without-record.yaml":           {"placement-unschedulable", "router-default", "has no undo record", false},
		"force-revert-loses-record.yaml":       {"monitoring-config-invalid", "cluster-monitoring-config", "cannot be edited safely", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := findingOf(t, safetyPlan(t, blocked, name), want.rule, want.object)
			if wantAll(t, f.Message, want.says); !f.Blocks || f.Risk != want.risk {
				t.Errorf("got %+v, want it to block, with risk %t", f, want.risk)
			}
		})
	}
}

func TestForceKeepsARecordThatItCannotRestore(t *testing.T) {
	t.Parallel()
	if p := safetyPlan(t, blocked, "force-revert-loses-record.yaml"); len(p.Steps) > 0 {
		t.Errorf("got the steps %+v, want none", p.Steps)
	}
}

func TestRevertNeedsOnlyItsOwnRecord(t *testing.T) {
	t.Parallel()
	p := safetyPlan(t, succeeds, "damaged-pool-spec.yaml")
	if len(stepsOn(p, "IngressController")) != 2 || findingOf(t, p, "record-damaged", "shop-7kq2m-infra-us-east-1a").Blocks {
		t.Errorf("got the steps %+v, want the router restored and its record removed", p.Steps)
	}
}

func TestRevertSaysHowToUnpin(t *testing.T) {
	t.Parallel()
	args := caseArgs(t, "safety/revert-without-record.yaml")
	wantNone(t, run(t, blocked, args...), "Uncordon")
	without := slices.DeleteFunc(args, func(arg string) bool { return arg == "--all" })
	for _, more := range [][]string{nil, {"--only", "router"}} {
		p := decode[report.PlanDocument](t, run(t, succeeds, slices.Concat(without, more, []string{"-o", "json"})...))
		wantAll(t, findingOf(t, p, "pinned-without-record", "default").Fix.String(), `--type=merge -p '{"spec":{"nodePlacement":{"nodeSelector":null}}}'`)
	}
}

func TestAnUnknownSizeIsNoFit(t *testing.T) {
	t.Parallel()
	const name = "unknown-instance-type.yaml"
	for _, size := range []string{"t3.nano", "m6i.bogus"} {
		p := planOf(t, succeeds, "--from", sample, "--instance-type", size)
		wantAll(t, findingOf(t, p, "machine-size-unknown", "infra").Message, size)
		if i := slices.IndexFunc(p.Forecast, func(f report.ForecastDocument) bool { return f.Workload == "prometheus-k8s" }); !p.Forecast[i].Uncertain {
			t.Errorf("%s: got %+v, want it uncertain", size, p.Forecast[i])
		}
	}
	wantNone(t, unwrapped(run(t, succeeds, caseArgs(t, "safety/"+name)...)), "all 26 pods fit")
}
