package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// pass returns a *Failure for what ends the run, and any other error for a request that failed.
func (r *Runner) pass(ctx context.Context) (Status, error) {
	if err := r.catchUp(ctx); err != nil {
		return Status{}, err
	}
	if r.retreat != nil && !r.retreat.written.IsZero() {
		return r.awaitRecovery()
	}
	if r.retreat != nil {
		return r.putBack(ctx)
	}
	p, err := r.replan()
	if err != nil {
		return Status{}, err
	}
	next := p.Next()
	// A run that finds a gate to wait on may be the resumption of one whose router has stalled, which blocks the plan.
	if !r.started && p.Blocked() && (next == nil || len(next.Steps) > 0) {
		return Status{}, blocked(p)
	}
	r.started = true
	if !r.checked && len(p.Steps()) > 0 {
		return r.check(ctx, p)
	}
	if time.Now().Before(r.lagEnds) && (next == nil || idOf(next) != r.lagging) {
		return Status{Stage: r.lagging.stage, Name: r.lagging.name, Message: "giving the cluster's operators time to react", Retry: r.timings.Poll}, nil
	}
	r.reportPassed(p, next)
	switch {
	case next == nil:
		return Status{Done: true}, nil
	case len(next.Steps) == 0:
		return r.awaitGate(next)
	case !p.Blocked():
		r.setback.end()
		return r.writePhase(ctx, next)
	}
	failure := blocked(p)
	failure.Stage, failure.Name = next.Stage, next.Title()
	if r.setback.lasted(Blocked, r.opts.Grace) {
		return Status{}, failure
	}
	return r.waiting(next, failure.Cause, failure.Next), nil
}

// catchUp makes sure that the next Snapshot is current, and that the run may still act on it.
func (r *Runner) catchUp(ctx context.Context) error {
	if err := r.mirror.Err(); err != nil {
		return err
	}
	if r.record.User == "" {
		user, err := r.client.whoAmI(ctx)
		if err != nil {
			return err
		}
		r.record.User = user
	}
	if err := r.refresh(ctx); err != nil {
		return err
	}
	return r.leaseErr()
}

func (r *Runner) leaseErr() error {
	if r.lease == nil {
		return nil
	}
	return r.lease.Err()
}

func (r *Runner) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := r.mirror.Refresh(ctx, r.stale...); err != nil {
		return err
	}
	r.stale = nil
	return nil
}

func (r *Runner) replan() (*plan.Plan, error) {
	if s := r.mirror.Snapshot(); s != r.planned {
		p, err := r.planner(s)
		if err != nil {
			return nil, &Failure{Reason: Unplanned, Cause: err.Error(), err: err}
		}
		r.plan, r.planned = p, s
		for _, removal := range p.Removes {
			if !slices.ContainsFunc(r.record.Removes, func(known plan.Removal) bool { return known.Object == removal.Object }) {
				r.record.Removes = append(r.record.Removes, removal)
			}
		}
	}
	return r.plan, nil
}

func (r *Runner) awaitGate(phase *plan.Phase) (Status, error) {
	gate := phase.Gate
	if gate.State != plan.Stuck {
		r.setback.end()
	}
	if gate.State == plan.Failed || gate.State == plan.Stuck && r.setback.lasted(idOf(phase), r.opts.Grace) {
		return Status{}, &Failure{Reason: Stalled, Stage: phase.Stage, Name: phase.Title(), Cause: gate.Message, Next: cmp.Or(gate.Fix.String(), mendAndRunAgain)}
	}
	return r.waiting(phase, gate.Message, gate.Fix.String()), nil
}

func (r *Runner) waiting(phase *plan.Phase, message, fix string) Status {
	return Status{Stage: phase.Stage, Name: phase.Title(), Message: message, Fix: fix, Retry: r.timings.Poll}
}

func (r *Runner) overdue() bool {
	if r.retreat != nil {
		return time.Since(r.retreat.began) >= r.timings.Rollback
	}
	return r.opts.Timeout > 0 && time.Since(r.record.StartedAt) >= r.opts.Timeout
}

// timeOut ends an overdue run. inReach says that the last pass had answers from the cluster.
func (r *Runner) timeOut(status Status, inReach bool) (Status, *Failure) {
	if r.retreat != nil {
		return Status{}, &Failure{Reason: TimedOut, Cause: cmp.Or(status.Message, "time ran out")}
	}
	failure := &Failure{
		Reason: TimedOut, Stage: status.Stage, Name: status.Name,
		Cause: strings.TrimSuffix(fmt.Sprintf("timed out after %s: %s", r.opts.Timeout, status.Message), ": "),
		Next:  cmp.Or(status.Fix, "Run the command again, with a longer --timeout if need be: it resumes where it stopped."),
	}
	// A pass that has just written has not seen the outcome yet, and may have been the last.
	if inReach && status.Retry == 0 && time.Since(r.record.StartedAt) < r.opts.Timeout+r.timings.Poll {
		return status, nil
	}
	failure.unreachable = !inReach
	return Status{}, failure
}

func blocked(p *plan.Plan) *Failure {
	blockers := p.Blockers()
	first := blockers[0]
	cause := fmt.Sprintf("%s: %s", first.Rule, first.Message)
	if more := len(blockers) - 1; more > 0 {
		cause += fmt.Sprintf(" (and %s)", phrase.Count(more, "more blocking finding"))
	}
	return &Failure{Reason: Blocked, Cause: cause, Next: cmp.Or(first.Fix.String(), mendAndRunAgain), Blockers: blockers}
}
