package audit

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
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
	if diff := cmp.Diff(string(must(os.ReadFile(path))), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", path, diff)
	}
}

func findingsOf(r Report, rule string) []finding.Finding {
	return lists.Filter(r.Findings, func(f finding.Finding) bool { return f.Rule == rule })
}

func unchecked(r Report) []string {
	var names []string
	for _, u := range r.Unchecked {
		names = append(names, u.Rule)
	}
	return names
}

func TestMovedClusterPassesEveryRule(t *testing.T) {
	w := testCluster{Snapshot: movedCluster()}
	w.target("4.21")
	if r := w.run(); len(r.Findings)+len(r.Unchecked) > 0 {
		t.Errorf("got %+v", r)
	}
}

func TestRules(t *testing.T) {
	var text strings.Builder
	for _, rule := range Rules() {
		has := func(want finding.Severity) bool {
			return slices.ContainsFunc(scenarios[rule.Name], func(s scenario) bool { return s.want == want })
		}
		if !has(rule.Severity) || !has(wantNothing) {
			t.Errorf("%s needs a scenario that it reports and a similar one that it does not", rule.Name)
		}
		for _, s := range scenarios[rule.Name] {
			w := testCluster{Snapshot: movedCluster()}
			s.change(&w)
			report := w.run()
			findings, got := findingsOf(report, rule.Name), wantNothing
			if len(findings) > 0 {
				got = findings[0].Severity
				fmt.Fprintf(&text, "\n# %s: %s\n", rule.Name, s.name)
			}
			if got != s.want {
				t.Errorf("%s: %s: got %q, want %q: %+v", rule.Name, s.name, got, s.want, findings)
			}
			if !reflect.DeepEqual(report, w.run()) {
				t.Errorf("%s: %s: a second run differs", rule.Name, s.name)
			}
			for _, f := range findings {
				fmt.Fprintf(&text, "%s %s\n  %s\n  > %s\n", f.Severity, f.Object, f.Message, strings.ReplaceAll(f.Fix.String(), "\n", "\n  > "))
				if f.Fixes[0].Command != nil {
					text.WriteString("  (resolves)\n")
				}
			}
		}
	}
	golden(t, "findings", text.String())
}

// If a kind cannot be read, a rule may miss a problem, but must then be listed as not checked. It must never report a false one.
func TestUnreadKindIsNeverAPass(t *testing.T) {
	kinds := append(cluster.CoreKinds(), cluster.ConfigMaps)
	for _, kind := range kinds {
		w := testCluster{Snapshot: movedCluster()}
		w.hide(kind)
		if r := w.run(); len(r.Findings) > 0 {
			t.Errorf("without %s: got the false findings %+v", kind.Resource, r.Findings)
		}
	}
	for _, rule := range rules {
		for _, s := range lists.Filter(scenarios[rule.Name], func(s scenario) bool { return s.want != wantNothing }) {
			broken := testCluster{Snapshot: movedCluster()}
			s.change(&broken)
			for _, kind := range kinds {
				w := broken
				w.hide(kind)
				if c := rule.run(newAuditContext(w.Snapshot, w.Options)); len(c.findings) == 0 && c.whyUnchecked() == "" {
					t.Errorf("without %s: %s passed %s", kind.Resource, rule.Name, s.name)
				}
			}
		}
	}
}

func TestPartlyReadPodsAreReportedAndUnchecked(t *testing.T) {
	w := testCluster{Snapshot: movedCluster()}
	w.hide(cluster.Pods)
	w.pod("default", "web", "", "infra-a")
	r := w.run()
	if want := (finding.Unchecked{Rule: AppOnInfra.Name, Reason: "listing pods is forbidden"}); len(findingsOf(r, want.Rule)) != 1 || !slices.Contains(r.Unchecked, want) {
		t.Errorf("got %+v", r)
	}
}

func TestUnschedulable(t *testing.T) {
	if got := Unschedulable(forecast.Result{Workload: router, Pods: 2, Placed: 2}); got != nil {
		t.Errorf("all placed: got %+v", got)
	}
	got := Unschedulable(forecast.Result{Workload: prometheus, Pods: 2, Reasons: []forecast.Reason{
		{Message: "prometheus-k8s-0 has its volume in zone a", Fix: "add a node"}, {Message: "prometheus-k8s-1 has its volume in zone b", Fix: "add a node"},
	}})
	want := PlacementUnschedulable.On(prometheus, "None of the StatefulSet's 2 pods can be scheduled: prometheus-k8s-0 has its volume in zone a; prometheus-k8s-1 has its volume in zone b.", finding.Advice(
		"Add a node."))

	if diff := cmp.Diff([]finding.Finding{want}, got); diff != "" {
		t.Error(diff)
	}
}

func TestCorpus(t *testing.T) {
	root := os.Getenv("OC_INFRA_CORPUS")
	if root == "" {
		t.Skip("set OC_INFRA_CORPUS to test against real dumps")
	}
	// Each dump must leave at least these rules unchecked. One that has all its nodes must check single-zone.
	partial := []string{AppOnInfra.Name, PlacementUnschedulable.Name, MonitoringConfigInvalid.Name}
	for name, want := range map[string][]string{
		"must-gather-4.8-aws":        {AppOnInfra.Name},
		"must-gather-4.9-metal":      {AppOnInfra.Name},
		"must-gather-4.18-gcp":       {AppOnInfra.Name},
		"insights-4.18-gcp":          {AppOnInfra.Name, PlacementUnschedulable.Name},
		"insights-sample":            {AppOnInfra.Name, NoMachineConfigPool.Name, SingleZone.Name},
		"nodes-4.16-compact":         partial,
		"nodes-4.16-single-node":     partial,
		"nodes-4.16-62-nodes-infra":  append([]string{Undersized.Name, ComponentOffInfra.Name}, partial...),
		"resourcewatch-okd-4.12-gcp": append([]string{NoMachineConfigPool.Name}, partial...),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := Run(read(filepath.Join(root, "dumps", name)), Options{})
			for _, f := range lists.Filter(r.Findings, func(f finding.Finding) bool { return f.Severity == finding.Error }) {
				t.Errorf("false error: %+v", f)
			}
			got := unchecked(r)
			if slices.ContainsFunc(want, func(rule string) bool { return !slices.Contains(got, rule) }) ||
				slices.Contains(got, SingleZone.Name) != slices.Contains(want, SingleZone.Name) {
				t.Errorf("unchecked: got %v, want %v among them", got, want)
			}
		})
	}
}

func BenchmarkRun(b *testing.B) {
	moved := testCluster{Snapshot: large(b)}
	moving, upgrading := moved, moved
	moving.pods(router, func(p *corev1.Pod) { p.Spec.NodeName = worker })
	upgrading.target("4.21")
	for name, w := range map[string]testCluster{"moved": moved, "moving": moving, "target-version": upgrading} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				// A replan has a new Snapshot, whose pods are not indexed yet.
				Run(w.With(), w.Options)
			}
		})
	}
}
