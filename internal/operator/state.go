package operator

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/source/live"
)

// goal identifies what the operator was asked for. A deletion raises the generation too.
type goal struct {
	uid        types.UID
	generation int64
	retry      string
}

func goalOf(l *v1alpha1.InfraLayout) goal {
	return goal{l.UID, l.Generation, l.Annotations[v1alpha1.RetryAnnotation]}
}

// pursuit is all that the operator remembers, for as long as the goal stays the same.
type pursuit struct {
	*reconciler
	goal
	layout               *v1alpha1.InfraLayout
	enforcing, reverting bool
	// audited is the layout's spec, or an empty one if that is not valid.
	audited v1alpha1.InfraLayoutSpec

	// planned is the Snapshot last planned from, and plan and planErr are what came of it.
	planned *cluster.Snapshot
	plan    *plan.Plan
	planErr error

	// run is nil unless there is something to write or to wait for.
	run     *apply.Runner
	setback *setback
	repeats repeats
	// guardSpecs has what was last written to each of the guard's objects.
	guardSpecs map[cluster.Ref]any
	// announced has the Machines whose removal an Event has named.
	announced sets.Set[cluster.Ref]
}

func newPursuit(r *reconciler, l *v1alpha1.InfraLayout) *pursuit {
	p := &pursuit{reconciler: r, goal: goalOf(l), enforcing: l.Spec.Mode == v1alpha1.ModeEnforce, setback: recordedHalt(l)}
	p.repeats, p.guardSpecs, p.announced = repeats{}, map[cluster.Ref]any{}, sets.New[cluster.Ref]()
	p.reverting = p.enforcing && l.DeletionTimestamp != nil
	if layout.Validate(&l.Spec, component.KnownNames) == nil {
		p.audited = l.Spec
	}
	return p
}

// makePlan is the apply.Planner, and plans once for each Snapshot.
func (p *pursuit) makePlan(s *cluster.Snapshot) (*plan.Plan, error) {
	if s == p.planned {
		return p.plan, p.planErr
	}
	p.metrics.plans.Inc()
	p.planned, p.plan = s, nil // The old plan need not be in memory beside the new.
	if p.reverting {
		p.plan, p.planErr = planner.Revert(s, planner.RevertOptions{All: true, Accept: p.layout.Spec.AcceptedRisks})
	} else {
		p.plan, p.planErr = planner.Make(s, planner.Options{Layout: &p.layout.Spec})
	}
	return p.plan, p.planErr
}

// advance makes one pass of a run, which it starts if one is called for.
func (p *pursuit) advance(ctx context.Context, mirror *live.Cache) progress {
	if p.run == nil {
		if now, started := p.startRun(ctx, mirror); !started {
			return now
		}
	}
	status, err := p.run.Advance(ctx)
	failure, failed := errors.AsType[*apply.Failure](err)
	if status.Done || failed {
		p.endRun(ctx)
	}
	switch {
	case status.Done, failed && (failure.Reason == apply.Blocked || failure.Reason == apply.Unplanned) && failure.PutBack == "":
		p.setback = nil
		return p.standing()
	case failed:
		p.setback = newSetback(failure, p.timings)
		return p.setback.progress
	case p.setback != nil && p.setback.state == blocked:
		// A new try has changed nothing until it writes. Saying otherwise would reset the alert's clock each time.
		now := p.setback.progress
		now.retry = status.Retry
		return now
	}
	now := progress{progressing, reasonApplying, at(status.Stage, status.Name, status.Message), status.Retry}
	if p.reverting {
		now.reason = reasonReverting
	} else if status.Message != "" {
		now.reason = reasonWaiting
	}
	return now
}

// standing is the progress that the newest plan shows.
func (p *pursuit) standing() progress {
	switch {
	case p.planErr != nil:
		return progress{blocked, reasonInvalid, p.planErr.Error(), p.timings.BlockedRetry}
	case p.reverting && p.plan.Next() == nil: // Whatever else is wrong, there is nothing left to undo.
		return progress{ready, reasonInPlace, "", resync}
	}
	return standing(p.plan, p.timings.BlockedRetry)
}

// startRun returns the progress to report if it starts none.
func (p *pursuit) startRun(ctx context.Context, mirror *live.Cache) (now progress, started bool) {
	next, err := p.makePlan(mirror.Snapshot())
	now = p.standing()
	if err != nil || !p.enforcing {
		return p.unlessHalted(now), false
	}
	if p.setback != nil && p.setback.isOver(next) {
		p.setback = nil
	}
	switch {
	case p.setback != nil && p.setback.holds(time.Now()):
		return p.setback.progress, false
	case now.state == ready, now.reason == string(apply.Blocked):
		return now, false
	}
	run, err := apply.New(p.config, mirror, p.makePlan, apply.Options{
		Timeout: p.options.Timeout, Grace: p.options.Grace, Progress: p.onEvent, BeforeWrites: p.announceRemovals,
	})
	if err != nil {
		return progress{unknown, reasonUnreadable, err.Error(), p.timings.BlockedRetry}, false
	}
	if failure := p.keepsBeingUndone(ctx, run, next); failure != nil && !run.RollBack(next, failure) {
		p.setback = newSetback(failure, p.timings)
		return p.setback.progress, false
	}
	p.run = run
	return now, true
}

// keepsBeingUndone returns a Failure if the plan has a write that earlier runs have made too often.
func (p *pursuit) keepsBeingUndone(ctx context.Context, run *apply.Runner, next *plan.Plan) *apply.Failure {
	for _, phase := range next.Phases {
		for _, step := range phase.Steps {
			if p.repeats.exhausted(step, time.Now()) {
				failure := run.Undone(ctx, step)
				failure.Stage, failure.Name = phase.Stage, phase.Title()
				return failure
			}
		}
	}
	return nil
}

// undone says who keeps undoing a step.
func (p *pursuit) undone(ctx context.Context, mirror *live.Cache, step plan.Step) *apply.Failure {
	run, err := apply.New(p.config, mirror, nil, apply.Options{})
	if err != nil {
		return &apply.Failure{Reason: apply.Undone, Cause: err.Error()}
	}
	failure := run.Undone(ctx, step)
	failure.Stage = step.Stage
	return failure
}

// unlessHalted keeps a halt in the status, which is all that records it across a restart.
func (p *pursuit) unlessHalted(now progress) progress {
	if p.setback != nil && p.setback.halts() {
		now.state, now.reason, now.message = blocked, p.setback.reason, p.setback.message
	}
	return now
}

// endRun gives up the Lease. It may be called on nil.
func (p *pursuit) endRun(ctx context.Context) {
	if p != nil && p.run != nil {
		p.run.Close(ctx)
		p.run = nil
	}
}

func (p *pursuit) onEvent(e apply.Event) {
	switch e.Kind {
	case apply.Wrote:
		p.setback = nil
		p.wrote(*e.Step)
	case apply.PuttingBack, apply.Warning:
		reason, text := "Warning", at(e.Stage, e.Name, e.Message)
		if e.Kind == apply.PuttingBack {
			reason = "PuttingBack"
		}
		p.options.Log.Info(reason, "message", text)
		p.event(p.layout, nil, corev1.EventTypeWarning, reason, "Apply", text)
	}
}

var eventReasons = map[plan.Action]string{plan.Create: "Created", plan.Patch: "Patched", plan.Evict: "Evicted", plan.Delete: "Deleted"}

// wrote accounts for a change to the cluster.
func (p *pursuit) wrote(step plan.Step) {
	p.repeats.add(step, time.Now())
	p.metrics.writes.WithLabelValues(string(step.Action)).Inc()
	p.options.Log.Info(eventReasons[step.Action], "object", step.Object.String(), "summary", step.Summary)
	// Events that differ only in their text would be folded into one.
	related := &corev1.ObjectReference{APIVersion: step.Object.APIVersion, Kind: step.Object.Kind, Namespace: step.Object.Namespace, Name: step.Object.Name}
	p.event(p.layout, related, corev1.EventTypeNormal, eventReasons[step.Action], string(step.Action), describeStep(step))
}
