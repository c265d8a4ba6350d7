package operator

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/timing"
)

var (
	timings = timing.Default()
	start   = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	taint   = plan.Step{Action: plan.Patch, Object: cluster.Nodes.Ref("", "a"), Summary: "taint"}
)

func planAt(state plan.State, steps ...plan.Step) *plan.Plan {
	return &plan.Plan{Phases: []plan.Phase{{PhaseID: plan.PhaseID{Stage: plan.StageNodes, Target: "infra"}, Gate: plan.Gate{State: state}, Steps: steps}}}
}

func TestConditionsTellWaitingFromBlocked(t *testing.T) {
	withBlocker := func(p *plan.Plan) *plan.Plan {
		p.Findings = []plan.Finding{{Blocks: true}}
		return p
	}
	for _, c := range []struct {
		plan          *plan.Plan
		reason, holds string
	}{
		{planAt(plan.Passed), "InPlace", "Ready"},
		{planAt(plan.Passed, taint), "Drifted", ""},
		{planAt(plan.Waiting), "Waiting", "Progressing"},
		{planAt(plan.Stuck), "Stalled", "Blocked"},
		{withBlocker(planAt(plan.Passed, taint)), "Blocked", "Blocked"},
		{withBlocker(&plan.Plan{}), "Blocked", "Blocked"},
	} {
		var status v1alpha1.InfraLayoutStatus
		statusOfPlan(c.plan, time.Minute).setConditions(&status)
		for _, kind := range []string{"Ready", "Progressing", "Blocked"} {
			if got := meta.FindStatusCondition(status.Conditions, kind); got.Reason != c.reason || (got.Status == "True") != (kind == c.holds) {
				t.Errorf("%s: got %+v", c.reason, got)
			}
		}
	}
}

func TestWhenARunIsTriedAgain(t *testing.T) {
	for _, c := range []struct {
		name        string
		failure     runrecord.Failure
		plan        *plan.Plan
		soon, later bool
	}{
		{"a refusal, after a pause", runrecord.Failure{Reason: runrecord.Forbidden}, planAt(plan.Passed, taint), false, true},
		{"a gate that stays stuck, never", runrecord.Failure{Reason: runrecord.Stalled}, planAt(plan.Stuck), false, false},
		{"a gate that is no longer stuck, at once", runrecord.Failure{Reason: runrecord.Stalled}, planAt(plan.Waiting), true, true},
		{"a write that keeps being undone, never", runrecord.Failure{Reason: runrecord.Undone}, planAt(plan.Passed, taint), false, false},
		{"a write that is no longer undone, at once", runrecord.Failure{Reason: runrecord.Undone}, planAt(plan.Waiting), true, true},
		{"a router that was rolled back, never", runrecord.Failure{Reason: runrecord.TimedOut, Rollback: "it is back"}, planAt(plan.Passed, taint), false, false},
	} {
		f := newLastFailure(c.failure.SetPhase(c.plan.Phases[0].PhaseID), start, timings)
		tries := func(after time.Duration) bool { return f.isResolvedIn(c.plan) || !f.preventsRun(start.Add(after)) }
		if soon, later := tries(0), tries(time.Hour); soon != c.soon || later != c.later {
			t.Errorf("%s: tried soon: %t, later: %t", c.name, soon, later)
		}
	}
}

func TestASuspensionLastsUntilTheSpecChanges(t *testing.T) {
	unchanged := &v1alpha1.InfraLayout{}
	newLastFailure(&runrecord.Failure{Reason: runrecord.Undone}, start, timings).status.setConditions(&unchanged.Status)
	edited, retried := unchanged.DeepCopy(), unchanged.DeepCopy()
	edited.Generation++
	retried.Annotations = map[string]string{v1alpha1.RetryAnnotation: "1"}
	for l, want := range map[*v1alpha1.InfraLayout]bool{unchanged: true, edited: false, retried: false} {
		if got := suspensionFromStatus(l).preventsRun(start); got != want {
			t.Errorf("%+v: suspended is %t, want %t", l.ObjectMeta, got, want)
		}
	}
}

func TestTruncateKeepsTextValid(t *testing.T) {
	if got := truncate(strings.Repeat("é", 600), maxNoteBytes); len(got) > maxNoteBytes || !utf8.ValidString(got) {
		t.Errorf("got %d bytes, valid: %t", len(got), utf8.ValidString(got))
	}
}
