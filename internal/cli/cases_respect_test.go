package cli_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

// planOfFieldCase plans a case of the field folder, with more arguments.
func planOfFieldCase(t *testing.T, codes []int, name string, more ...string) report.PlanDocument {
	t.Helper()
	return planOf(t, codes, caseArgs(t, "field/"+name+".yaml", more...)[1:]...)
}

// variedFieldCase plans a case with pairs of old and new text replaced in its file.
func variedFieldCase(t *testing.T, codes []int, name string, replacements ...string) report.PlanDocument {
	t.Helper()
	path := filepath.Join(casesDir, "field", name+".yaml")
	text := read(t, path)
	varied := strings.NewReplacer(replacements...).Replace(text)
	args := caseArgs(t, "field/"+name+".yaml")[1:]
	if varied == text || !slices.Contains(args, path) {
		t.Fatalf("%s is not varied", name)
	}
	args[slices.Index(args, path)] = write(t, varied)
	return planOf(t, codes, args...)
}

func stepBodies(t *testing.T, steps []plan.Step) string {
	t.Helper()
	var text strings.Builder
	for _, step := range steps {
		if err := json.NewEncoder(&text).Encode(step.Body); err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

func findingOfRule(t *testing.T, p report.PlanDocument, rule string) plan.Finding {
	t.Helper()
	i := slices.IndexFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == rule })
	if i < 0 {
		t.Fatalf("no finding of %s among %+v", rule, p.Findings)
	}
	return p.Findings[i]
}

func TestFinishedClustersHaveEmptyPlans(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"done-cluster-disabled-part", "done-cluster-plan-not-empty", "infra-label-two-values", "pool-under-another-name", "selector-isolated-gets-taint",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if p := planOfFieldCase(t, succeeds, name); len(p.Steps) > 0 {
				t.Errorf("the plan has steps:\n%s", stepBodies(t, p.Steps))
			}
			args := caseArgs(t, "field/"+name+".yaml")
			wantAll(t, run(t, succeeds, args...), "Nothing to do")
			from := args[1:5]
			starter := write(t, run(t, succeeds, append([]string{"init"}, from...)...))
			if p := planOf(t, succeeds, append([]string{"-f", starter}, from...)...); len(p.Steps) > 0 {
				t.Errorf("the layout from init has steps:\n%s", stepBodies(t, p.Steps))
			}
		})
	}
}

func TestStepNamesTheOnePartThatChanges(t *testing.T) {
	t.Parallel()
	p := variedFieldCase(t, succeeds, "done-cluster-disabled-part", "    thanosQuerier: *infra\n", "")
	if len(p.Steps) != 1 {
		t.Fatalf("steps = %+v", p.Steps)
	}
	wantAll(t, p.Steps[0].Summary, "for thanosQuerier and telemeterClient, select")
}

func TestOwnSelectorGivesWayToOtherNodes(t *testing.T) {
	t.Parallel()
	p := planOfFieldCase(t, answers, "done-cluster-plan-not-empty", "--nodes", "infra-0,infra-1")
	wantAll(t, stepBodies(t, stepsOn(p, "IngressController")), `"infranodes.dev/pool":"infra"`)

	p = planOfFieldCase(t, answers, "done-cluster-plan-not-empty", "--nodes", "worker-0,infra-0")
	wantAll(t, stepBodies(t, stepsOn(p, "IngressController")), `"example.com/role":null`)
	wantAll(t, findingOfRule(t, p, "selector-term-dropped").Message, "example.com/role=edge")
}

func TestNamedNodesKeepTheirLabelValues(t *testing.T) {
	t.Parallel()
	p := planOfFieldCase(t, succeeds, "infra-label-two-values", "--nodes", "infra-0,infra-1,infra-2")
	wantNone(t, stepBodies(t, stepsOn(p, "Node")), `"node-role.kubernetes.io/infra":`)
	if got := p.Pools[0].Selector; len(got) != 1 || got["infranodes.dev/pool"] != "infra" {
		t.Errorf("selector = %v, want one that matches every node", got)
	}
}

func TestOwnersConfigPoolIsUsed(t *testing.T) {
	t.Parallel()
	wantAll(t, run(t, succeeds, caseArgs(t, "field/pool-under-another-name.yaml")...), "MachineConfigPool infrastructure")

	p := variedFieldCase(t, blocked, "pool-under-another-name", `nodeSelector: {matchLabels: {node-role.kubernetes.io/infra: ""}}`,
		`nodeSelector: {matchLabels: {kubernetes.io/hostname: infra-0}}`)
	f := findingOfRule(t, p, "unsupported-cluster")
	if f.Object.Name != "infrastructure" || len(stepsOn(p, "MachineConfigPool")) > 0 {
		t.Errorf("finding = %+v, steps = %+v", f, p.Steps)
	}
	wantAll(t, f.Message, "infra-1 and infra-2")
}

func TestLayoutCanAskForTaintsOverASelector(t *testing.T) {
	t.Parallel()
	layout := write(t, "{apiVersion: infranodes.dev/v1alpha1, kind: InfraLayout, spec: {isolation: Taint}}")
	p := planOfFieldCase(t, succeeds, "selector-isolated-gets-taint", "-f", layout)
	if got := strings.Count(stepBodies(t, stepsOn(p, "Node")), `"taints":[`); got != 3 {
		t.Errorf("%d nodes are tainted, want 3", got)
	}
}

func TestComponentOptsOutOfAKeptSelector(t *testing.T) {
	t.Parallel()
	args := caseArgs(t, "field/selector-isolated-gets-taint.yaml", "--from", write(t, `{apiVersion: v1, kind: Namespace, metadata: {name: openshift-ingress, uid: "1"}}`))[1:]
	p := planOf(t, succeeds, args...)
	if len(p.Steps) != 1 || p.Steps[0].Object.Name != "openshift-ingress" {
		t.Errorf("steps = %+v", p.Steps)
	}
	out := t.TempDir()
	run(t, succeeds, append([]string{"render", "--out", out}, args...)...)
	wantAll(t, read(t, filepath.Join(out, "kustomization.yaml")), "_namespace_openshift-ingress.yaml")
}

func TestArchitectureTermIsKept(t *testing.T) {
	t.Parallel()
	const name, kind = "arch-selector-dropped", "DataProtectionApplication"
	steps := stepsOn(planOfFieldCase(t, succeeds, name), kind)
	wantAll(t, stepBodies(t, steps), `"nodeSelector":{"node-role.kubernetes.io/infra":""}`)
	wantAll(t, steps[0].Summary, "keep kubernetes.io/arch=amd64")

	p := variedFieldCase(t, blocked, name, "\n    kubernetes.io/arch: amd64}", "\n    kubernetes.io/arch: arm64}")
	wantAll(t, findingOfRule(t, p, "placement-unschedulable").Message, "kubernetes.io/arch=amd64")

	p = variedFieldCase(t, succeeds, name, "kubernetes.io/arch", "example.com/rack")
	wantAll(t, findingOfRule(t, p, "selector-term-dropped").Message, "example.com/rack=amd64")
}

func TestTaintThatWorsensAnErrorIsBlocked(t *testing.T) {
	t.Parallel()
	f := findingOfRule(t, planOfFieldCase(t, blocked, "default-selector-infra-then-taint"), "no-workers-left")
	if !f.Blocks || f.Existing {
		t.Errorf("finding = %+v", f)
	}
	wantAll(t, f.Message, "makes this worse", "infra-0")

	// With the taint there already, the plan adds nothing to the error.
	p := variedFieldCase(t, succeeds, "default-selector-infra-then-taint", "status:\n",
		"spec: {taints: [{key: node-role.kubernetes.io/infra, effect: NoSchedule}]}\nstatus:\n")
	if f := findingOfRule(t, p, "no-workers-left"); f.Blocks || !f.Existing {
		t.Errorf("finding = %+v", f)
	}
}

func TestTemporaryTaintsAreNotBlamed(t *testing.T) {
	t.Parallel()
	f := findingOfRule(t, planOfFieldCase(t, blocked, "noexecute-blames-sealing"), "no-workers-left")
	if f.Object.Name != "klusterlet" || !f.Blocks {
		t.Errorf("finding = %+v", f)
	}
	wantAll(t, f.Message, "node-role.kubernetes.io/infra=reserved:NoExecute")
	wantNone(t, f.Message+f.Fix.String(), "sealing")
}
