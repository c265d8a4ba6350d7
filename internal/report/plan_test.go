package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/plan"
)

func planText(t *testing.T, terminal Terminal, p *plan.Plan, o PlanOptions) string {
	t.Helper()
	return printed(t, terminal, func(t Terminal) error { return t.Plan(inspect.Plan(p), o) })
}

func TestPlan(t *testing.T) {
	p := largePlan("")
	hints := []Hint{{Text: "Accept them:", Command: append([]string{"oc", "infra", "plan", "-f", "my layout.yaml"}, AcceptFlags(p.Findings)...)}}
	golden(t, "plan", planText(t, Terminal{}, p, PlanOptions{Hints: hints}))
}

func TestDiffShowsLongListsInFull(t *testing.T) {
	text := planText(t, Terminal{}, largePlan(""), PlanOptions{Diff: true})
	for _, want := range []string{"node-4 and node-5", "Deployment team-14/web (web-0 and web-1)", "team-14: 2 pods fit", "team-14/agent"} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is missing from\n%s", want, text)
		}
	}
}

func TestVerdict(t *testing.T) {
	step := plan.Step{Stage: plan.StageNodes, Action: plan.Delete, Object: cluster.Nodes.Ref("", "a")}
	with := func(change func(*plan.Plan)) *plan.Plan {
		p := emptyPlan(plan.Phase{PhaseID: plan.PhaseID{Stage: plan.StageNodes, Target: "infra"}, Steps: []plan.Step{step}})
		change(p)
		return p
	}
	uncertain := []forecast.Result{{Pods: 2, Placed: 2, Uncertain: true}}
	for want, p := range map[string]*plan.Plan{
		"✓ Nothing to do: the cluster matches":                          emptyPlan(),
		"✓ Ready: 1 step.":                                              with(func(*plan.Plan) {}),
		"and all 2 pods fit":                                            with(func(p *plan.Plan) { p.Forecast = []forecast.Result{{Pods: 2, Placed: 2}} }),
		"! Ready: 1 step, but only 1 of 2 pods will schedule":           with(func(p *plan.Plan) { p.Forecast = []forecast.Result{{Pods: 2, Placed: 1}} }),
		"! Ready: 1 step, but a pod may stay":                           with(func(p *plan.Plan) { p.Forecast = uncertain }),
		"! Nothing to do in this run: 1 step left for later, but a pod": with(func(p *plan.Plan) { p.Phases, p.Deferred, p.Forecast = nil, p.Steps(), uncertain }),
		"! Nothing to do: the cluster matches the layout, but a pod":    with(func(p *plan.Plan) { p.Phases, p.Forecast = nil, uncertain }),
		"in this run: 1 step left for later":                            with(func(p *plan.Plan) { p.Phases, p.Deferred = nil, p.Steps() }),
		"! Not finished: no step is left, but at nodes infra, 2 of 3 nodes are Ready.": with(func(p *plan.Plan) {
			p.Phases[0].Steps, p.Phases[0].Gate = nil, plan.Gate{State: plan.Waiting, Message: "2 of 3 nodes are Ready"}
		}),
	} {
		if got := strings.Split(planText(t, Terminal{}, p, PlanOptions{}), "\n")[1]; !strings.Contains(got, want) {
			t.Errorf("the verdict is %q, want %q", got, want)
		}
	}
}

func TestOnlyCommandsAreWiderThanTheTerminal(t *testing.T) {
	const narrow = 60
	text := planText(t, Terminal{Width: narrow}, largePlan(""), PlanOptions{})
	for line := range strings.SplitSeq(text, "\n") {
		if len([]rune(line)) > narrow && !strings.Contains(line, "oc adm drain") && !strings.Contains(line, "--accept") {
			t.Errorf("this line is too long: %s", line)
		}
	}
	if !regexp.MustCompile(`(?m)^ +oc adm drain node-0 .*=60$`).MatchString(text) {
		t.Errorf("the command is not whole in\n%s", text)
	}
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]+m")

func TestColourChangesNothingElse(t *testing.T) {
	o := PlanOptions{Diff: true}
	plain, coloured := planText(t, Terminal{}, largePlan(""), o), planText(t, Terminal{Color: true}, largePlan(""), o)
	if coloured == plain || colour.ReplaceAllString(coloured, "") != plain {
		t.Errorf("with colour:\n%q\nwithout:\n%q", coloured, plain)
	}
}
