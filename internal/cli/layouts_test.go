package cli_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

func TestExampleLayouts(t *testing.T) {
	t.Parallel()
	// Each example has a kind of step, or a number of them, that shows it does what its comment says.
	want := map[string]struct {
		kind  string
		steps int
	}{
		"autoscaled.yaml":     {"MachineAutoscaler", 3},
		"existing-nodes.yaml": {"Node", 3},
		"new-machines.yaml":   {"MachineHealthCheck", 1},
		"node-selector.yaml":  {"Scheduler", 1},
		"router-pool.yaml":    {"MachineSet", 6},
		"strict.yaml":         {"MachineConfigPool", 1},
	}
	paths, err := filepath.Glob("../../examples/layouts/*.yaml")
	if err != nil || len(paths) != len(want) {
		t.Fatalf("found the examples %v (%v), want %d", paths, err, len(want))
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			p, want := planOf(t, succeeds, "--from", sample, "-f", path), want[filepath.Base(path)]
			if got := len(stepsOn(p, want.kind)); got != want.steps || got == 0 {
				t.Errorf("%d steps on a %s, want %d", got, want.kind, want.steps)
			}
		})
	}
}

func wantInitToChangeNothing(t *testing.T, from ...string) {
	t.Helper()
	var args []string
	for _, path := range from {
		args = append(args, "--from", path)
	}
	layout := run(t, succeeds, append(args, "init")...)
	without, with := planOf(t, answers, args...), planOf(t, answers, append(args, "-f", write(t, layout))...)
	// machineRemoval changes no step, but it is recorded with the rest of the layout.
	withoutPolicy := cmp.Comparer(func(a, b string) bool {
		const policy = `,"machineRemoval":"RequireAcceptance"`
		return strings.Replace(a, policy, "", 1) == strings.Replace(b, policy, "", 1)
	})
	if diff := cmp.Diff(without.Steps, with.Steps, withoutPolicy); diff != "" || with.Blocked != without.Blocked {
		t.Errorf("the layout\n%s\nchanges the plan (-without +with):\n%s", layout, diff)
	}
}

func TestInit(t *testing.T) {
	t.Parallel()
	t.Run("a fresh cluster", func(t *testing.T) { wantInitToChangeNothing(t, sample) })
	t.Run("infra nodes made by hand", func(t *testing.T) {
		wantInitToChangeNothing(t, sample, write(t, `
apiVersion: v1
kind: Node
metadata: {name: by-hand, labels: {node-role.kubernetes.io/infra: "", node-role.kubernetes.io/worker: ""}}
spec: {taints: [{key: infra, value: "true", effect: NoSchedule}]}`))
	})
	t.Run("a run that stopped after its first MachineSet", func(t *testing.T) {
		first := stepsOn(planOf(t, succeeds, "--from", sample, "-f", "../../examples/layouts/router-pool.yaml"), "MachineSet")[0]
		manifest, err := yaml.Marshal(first.Body)
		if err != nil {
			t.Fatal(err)
		}
		set := write(t, string(manifest))
		if layout := run(t, succeeds, "init", "--from", sample, "--from", set); !strings.Contains(layout, "pool: ingress") {
			t.Errorf("the recorded layout is missing from\n%s", layout)
		}
		wantInitToChangeNothing(t, sample, set)
	})
	t.Run("every setting can be uncommented", func(t *testing.T) {
		layout := regexp.MustCompile(`(?m)^( *)# `).ReplaceAllString(run(t, succeeds, "init", "--from", sample), "$1")
		if p := planOf(t, answers, "--from", sample, "-f", write(t, layout)); len(stepsOn(p, "MachineConfigPool")) != 1 {
			t.Errorf("the settings of\n%s\nhad no effect", layout)
		}
	})
	t.Run("an installed product is suggested", func(t *testing.T) {
		args := []string{"--from", sample, "--from", write(t, "{apiVersion: pipelines.openshift.io/v1alpha1, kind: GitopsService, metadata: {name: cluster}}")}
		layout := run(t, succeeds, append(args, "init")...)
		if p := planOf(t, succeeds, args...); !slices.Contains(p.Suggested, "gitops") {
			t.Errorf("the plan suggests %v, want gitops", p.Suggested)
		}
		p := planOf(t, succeeds, append(args, "-f", write(t, strings.Replace(layout, "# gitops:", "gitops:", 1)))...)
		if !slices.ContainsFunc(p.Steps, func(s plan.Step) bool { return s.Object.Kind == "GitopsService" }) {
			t.Errorf("no line of\n%s\nmoves GitOps", layout)
		}
	})
}

func TestPlanFitsTwoScreens(t *testing.T) {
	t.Parallel()
	const screen = 50
	lines := strings.Split(run(t, succeeds, "plan", "--from", sample, "-f", "../../examples/layouts/existing-nodes.yaml"), "\n")
	if len(lines) > 2*screen {
		t.Errorf("the plan has %d lines", len(lines))
	}
	for _, line := range lines {
		if len([]rune(line)) > report.MaxWidth && !strings.Contains(line, " oc ") {
			t.Errorf("this line is too long: %s", line)
		}
	}
}
