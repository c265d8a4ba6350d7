package operator

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/timing"
)

var (
	timings = timing.Default()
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
		standing(c.plan, time.Minute).setConditions(&status)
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
		failure     apply.Failure
		plan        *plan.Plan
		soon, later bool
	}{
		{"a refusal, after a pause", apply.Failure{Reason: apply.Forbidden}, planAt(plan.Passed, taint), false, true},
		{"a gate that stays stuck, never", apply.Failure{Reason: apply.Stalled}, planAt(plan.Stuck), false, false},
		{"a gate that has come loose, at once", apply.Failure{Reason: apply.Stalled}, planAt(plan.Waiting), true, true},
		{"a fight, never", apply.Failure{Reason: apply.Undone}, planAt(plan.Passed, taint), false, false},
		{"a fight that was settled, at once", apply.Failure{Reason: apply.Undone}, planAt(plan.Waiting), true, true},
		{"a router that was put back, never", apply.Failure{Reason: apply.TimedOut, PutBack: "it is back"}, planAt(plan.Passed, taint), false, false},
	} {
		c.failure.Stage, c.failure.Name = plan.StageNodes, "infra"
		s := newSetback(&c.failure, timings)
		tries := func(after time.Duration) bool { return s.isOver(c.plan) || !s.holds(time.Now().Add(after)) }
		if soon, later := tries(0), tries(time.Hour); soon != c.soon || later != c.later {
			t.Errorf("%s: tried soon: %t, later: %t", c.name, soon, later)
		}
	}
}

func TestAHaltLastsUntilTheGoalChanges(t *testing.T) {
	halted := &v1alpha1.InfraLayout{}
	newSetback(&apply.Failure{Reason: apply.Undone}, timings).setConditions(&halted.Status)
	edited, retried := halted.DeepCopy(), halted.DeepCopy()
	edited.Generation++
	retried.Annotations = map[string]string{v1alpha1.RetryAnnotation: "1"}
	if recordedHalt(halted) == nil || recordedHalt(edited) != nil || recordedHalt(retried) != nil {
		t.Errorf("halted: %v, edited: %v, retried: %v", recordedHalt(halted), recordedHalt(edited), recordedHalt(retried))
	}
}

func TestOnlyFrequentRepeatsAreAFight(t *testing.T) {
	evict := plan.Step{Action: plan.Evict, Object: cluster.Pods.Ref("a", "db-0")}
	for _, c := range []struct {
		step  plan.Step
		every time.Duration
		fight bool
	}{{taint, 3 * time.Minute, true}, {taint, 25 * time.Minute, false}, {evict, time.Minute, false}} {
		r, now := repeats{}, time.Now()
		for i := range 6 {
			if got := r.exhausted(c.step, now); got != (c.fight && i >= maxRepeats) {
				t.Errorf("%s every %s: after %d, exhausted = %t", c.step.Action, c.every, i, got)
			}
			r.add(c.step, now)
			now = now.Add(c.every)
		}
	}
}

func TestShortenKeepsTextValid(t *testing.T) {
	if got := shorten(strings.Repeat("é", 600), maxNote); len(got) > maxNote || !utf8.ValidString(got) {
		t.Errorf("got %d bytes, valid: %t", len(got), utf8.ValidString(got))
	}
}
