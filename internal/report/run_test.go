package report

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

func TestRunInALog(t *testing.T) {
	step := plan.Step{Action: plan.Create, Object: cluster.MachineSets.Ref(cluster.MachineNamespace, "infra-a")}
	record := &runrecord.Record{
		Steps: []runrecord.StepResult{{Result: runrecord.Done}, {Result: runrecord.NotRun}, {Result: runrecord.NotRun}},
		Failure: &runrecord.Failure{
			Stage: plan.StageComponents, Name: "router/default", Cause: "a pod cannot be scheduled", Rollback: "the router is as it was", Next: finding.Advice("Add a node."),
			Serving: []runrecord.Workload{
				{Ref: cluster.Deployments.Ref("a", "router-default"), Ready: 1, Wanted: 2}, {Ref: cluster.Deployments.Ref("b", "image-registry"), Wanted: 1},
			},
		},
	}
	golden(t, "run", printed(t, Terminal{}, func(terminal Terminal) error {
		progress := terminal.Progress(func() time.Time { return time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC) })
		for _, e := range []runrecord.Event{
			{Kind: runrecord.Passed, Phase: plan.PhaseID{Stage: plan.StageCheck}, Message: "3 writes permitted"},
			{Kind: runrecord.Wrote, Phase: plan.PhaseID{Stage: plan.StageNodes, Target: "infra"}, Step: &step},
			{Kind: runrecord.Waiting, Phase: plan.PhaseID{Stage: plan.StageNodes, Target: "infra"}, Message: "0 of 1 nodes are Ready"},
			{Kind: runrecord.Passed, Phase: plan.PhaseID{Stage: plan.StageNodes, Target: "infra"}},
			{Kind: runrecord.Warning, Message: "the lease could not be released"},
			{Kind: runrecord.RollingBack, Phase: plan.PhaseID{Stage: plan.StageComponents, Target: "router/default"}, Message: "a pod cannot be scheduled"},
		} {
			progress.Show(e)
		}
		progress.Stop(true)
		return terminal.Failure(record, []string{"oc", "infra", "apply"})
	}))
}

func TestSpinner(t *testing.T) {
	const narrow = 30
	show := func(terminal Terminal, lasts time.Duration) (text string) {
		synctest.Test(t, func(t *testing.T) {
			text = printed(t, terminal, func(terminal Terminal) error {
				spinner := terminal.Spinner("Reading")
				spinner.SetStatus(controlCodes + strings.Repeat(" and more", narrow))
				time.Sleep(lasts)
				spinner.Stop()
				return nil
			})
		})
		return text
	}
	if text := show(Terminal{Interactive: true}, spinnerDelay-spinnerInterval); text != "" {
		t.Errorf("quick work shows %q", text)
	}
	if text := show(Terminal{}, time.Minute); text != "" {
		t.Errorf("a log gets %q", text)
	}
	frames := strings.Split(show(Terminal{Interactive: true, Width: narrow}, spinnerDelay+spinnerInterval/2), eraseLine)
	if len(frames) != 3 || frames[2] != "" || !strings.Contains(frames[1], `Reading: \x1b]0`) || len([]rune(frames[1])) >= narrow {
		t.Errorf("slow work shows %q, want one short line that is then erased", frames)
	}
}

func TestRunOnATerminal(t *testing.T) {
	step := plan.Step{Action: plan.Create, Object: cluster.MachineSets.Ref(cluster.MachineNamespace, "infra-a")}
	in := func(stage plan.Stage) plan.PhaseID { return plan.PhaseID{Stage: stage} }
	show := func(verbose, failed bool) (text string) {
		synctest.Test(t, func(t *testing.T) {
			text = printed(t, Terminal{Interactive: true}, func(terminal Terminal) error {
				progress := terminal.Progress(time.Now)
				progress.Verbose = verbose
				for _, e := range []runrecord.Event{
					{Kind: runrecord.Passed, Phase: in(plan.StageCheck), Message: "3 writes permitted"},
					{Kind: runrecord.Passed, Phase: in(plan.StageAgents)},
					{Kind: runrecord.Wrote, Phase: in(plan.StageNodes), Step: &step},
					{Kind: runrecord.Passed, Phase: in(plan.StageAgents)},
					{Kind: runrecord.Wrote, Phase: in(plan.StageNodes), Step: &step},
					{Kind: runrecord.Warning, Message: "a field is deprecated"},
					{Kind: runrecord.Waiting, Phase: in(plan.StageNodes), Message: "0 of 1 nodes are Ready"},
					{Kind: runrecord.Passed, Phase: in(plan.StageNodes)},
					{Kind: runrecord.Wrote, Phase: in(plan.StageComponents), Step: &step},
					{Kind: runrecord.Waiting, Phase: in(plan.StageNodes), Message: "a node is not Ready"},
				} {
					progress.Show(e)
					time.Sleep(time.Second + time.Millisecond)
				}
				progress.Stop(failed)
				return nil
			})
		})
		return text
	}
	text := show(false, true)
	if !strings.Contains(text, "nodes: 0 of 1 nodes are Ready") {
		t.Errorf("the wait was never drawn in %q", text)
	}
	const want = `✓ check        3 writes permitted
✓ agents       nothing to change
! warning: a field is deprecated
✓ nodes        2 writes in 6s
- components   not finished after 1 write
✗ nodes        stopped after 0 writes
`
	if left := regexp.MustCompile(`.*`+regexp.QuoteMeta(eraseLine)).ReplaceAllString(text, ""); left != want {
		t.Errorf("the screen has\n%s\nwant\n%s", left, want)
	}
	if text := show(true, false); strings.Count(text, "· nodes: created") != 2 || strings.Contains(text, "2 writes") {
		t.Errorf("-v shows %q", text)
	}
}
