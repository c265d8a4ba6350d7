package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

const waitingForOperators = "giving the cluster's operators time to react"

// pass takes the next action of the run, which depends on its state. If the error is a *runrecord.Failure, the run ends. Any
// other error is from a failed request, which may be retried.
func (r *Runner) pass(ctx context.Context) (Status, error) {
	if err := r.preparePass(ctx); err != nil {
		return Status{}, err
	}
	switch r.state {
	case stateRollingBack:
		return r.writeRollback(ctx)
	case stateRecovering:
		return r.awaitRecovery()
	}
	if err := r.replan(); err != nil {
		return Status{}, err
	}
	p := r.plan
	next := p.Next()
	if r.state == stateNew {
		if p.IsBlockedAtStart() {
			return Status{}, blockedFailure(p)
		}
		r.state = stateChecking
	}
	if r.state < stateApplying && len(p.Steps()) > 0 {
		return r.runCheckStage(ctx)
	}
	// Do not go past the phase that was written last until its controllers have had time to react.
	if r.clock.Now().Before(r.settledAt) && (next == nil || next.PhaseID != r.settlingPhase) {
		return Status{Phase: r.settlingPhase, Message: waitingForOperators, Retry: r.timings.Poll}, nil
	}
	r.progress.reportPassedPhases(p)
	switch {
	case next == nil:
		return Status{Done: true}, nil
	case len(next.Steps) == 0:
		return r.awaitGate(next)
	case !p.Blocked():
		r.stuck.reset()
		return r.writePhase(ctx, next)
	}
	// A finding that appears during a run may be temporary, so it fails the run only after the grace period.
	failure := blockedFailure(p).SetPhase(next.PhaseID)
	if r.stuck.lasted(runrecord.Blocked, r.clock.Now(), r.opts.Grace) {
		return Status{}, failure
	}
	return Status{Phase: next.PhaseID, Message: failure.Cause, Fix: failure.Next, Retry: r.timings.Poll}, nil
}

// preparePass makes sure that the user is known, that the cache is current and that the run has not lost the Lease.
func (r *Runner) preparePass(ctx context.Context) (err error) {
	if err := r.cache.Err(); err != nil {
		return err
	}
	if r.recorder.User == "" {
		if r.recorder.User, err = r.client.whoAmI(ctx); err != nil {
			return err
		}
	}
	if err := r.refreshCache(ctx); err != nil {
		return err
	}
	return r.lease.Err()
}

func (r *Runner) refreshCache(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := r.cache.Refresh(ctx, r.stale...); err != nil {
		return err
	}
	r.stale = nil
	return nil
}

// replan updates r.plan if the cluster has changed.
func (r *Runner) replan() error {
	if s := r.cache.Snapshot(); s != r.snapshot {
		p, err := r.planner(s)
		if err != nil {
			return &runrecord.Failure{Reason: runrecord.Unplanned, Cause: err.Error()}
		}
		r.plan = p
		r.snapshot = s
		r.recorder.addRemovals(p.Removes)
	}
	return nil
}

// runCheckStage runs the preflight checks and then takes the Lease.
func (r *Runner) runCheckStage(ctx context.Context) (Status, error) {
	steps := r.plan.Steps()
	dryRunSteps := independentSteps(steps)
	if err := r.preflight.checkPermissions(ctx, r.recorder.User, steps); err != nil {
		return Status{}, err
	}
	if err := r.preflight.dryRun(ctx, r.snapshot, dryRunSteps); err != nil {
		return Status{}, err
	}
	// A revert first switches the operator to Observe. That write cannot wait for the Lease, which the operator may hold.
	if first := r.plan.Next(); first.Stage == plan.StageCheck && len(first.Steps) > 0 {
		r.state = stateHandover
		return r.writePhase(ctx, first)
	}
	if status, err := r.takeLease(ctx); err != nil || status.Retry > 0 {
		return status, err
	}
	r.state = stateApplying
	r.progress.emit(runrecord.Event{Kind: runrecord.Passed, Phase: checkPhase,
		Message: fmt.Sprintf("%s permitted, %d tried in a dry run", phrase.Count(len(steps), "write"), len(dryRunSteps))})
	return Status{Phase: checkPhase}, nil
}

// takeLease tries to take the Lease. It returns a Status with a Retry if the run must wait, either because the holder may be
// dead, or because the holder is the operator and has been told to stop.
func (r *Runner) takeLease(ctx context.Context) (Status, error) {
	host, _ := os.Hostname() // Without a host name, the user and the process ID still identify the run.
	err := r.lease.TryAcquire(ctx, fmt.Sprintf("%s on %s (pid %d)", r.recorder.User, host, os.Getpid()))
	held, isHeld := errors.AsType[*leaseHeldError](err)
	if !isHeld {
		return Status{}, err
	}
	if held.alive {
		awaitingHandover := r.state == stateHandover && !r.stuck.lasted(runrecord.Busy, r.clock.Now(), r.timings.LeaseHandover)
		if !awaitingHandover {
			next := finding.Advice("Wait for that run to end, or stop it, and run the command again.")
			return Status{}, &runrecord.Failure{Reason: runrecord.Busy, Cause: held.Error(), Next: next}
		}
	}
	return Status{Phase: checkPhase, Message: held.Error(), Retry: r.timings.Poll}, nil
}

// awaitGate makes a pass for a phase that has no steps left. It returns a Failure if the phase's gate has failed, or has been
// stuck for the whole grace period.
func (r *Runner) awaitGate(phase *plan.Phase) (Status, error) {
	gate := phase.Gate
	if gate.State != plan.Stuck {
		r.stuck.reset()
	}
	if gate.State == plan.Failed || gate.State == plan.Stuck && r.stuck.lasted(phase.PhaseID, r.clock.Now(), r.opts.Grace) {
		failure := &runrecord.Failure{Reason: runrecord.Stalled, Cause: gate.Message, Next: fixOr(gate.Fix, fixAndRunAgain)}
		return Status{}, failure.SetPhase(phase.PhaseID)
	}
	return Status{Phase: phase.PhaseID, Message: gate.Message, Fix: gate.Fix, Retry: r.timings.Poll}, nil
}

// checkTimeout returns a Failure if the run, or its rollback, has taken too long. status is the latest pass's result.
func (r *Runner) checkTimeout(status Status) *runrecord.Failure {
	if r.state >= stateRollingBack {
		if r.clock.Since(r.rollback.startedAt) < r.timings.Rollback {
			return nil
		}
		return &runrecord.Failure{Reason: runrecord.TimedOut, Cause: cmp.Or(status.Message, "the rollback timed out")}
	}
	limit := r.opts.Timeout
	if status.Retry == 0 {
		limit += r.timings.Poll // The pass has just written what may be the last step, so let the next pass see the result.
	}
	if r.opts.Timeout == 0 || r.clock.Since(r.recorder.StartedAt) < limit {
		return nil
	}
	cause := strings.TrimSuffix(fmt.Sprintf("timed out after %s: %s", r.opts.Timeout, status.Message), ": ")
	next := fixOr(status.Fix, finding.Advice("Run the command again, with a longer --timeout if necessary. "+resumesNote))
	return (&runrecord.Failure{Reason: runrecord.TimedOut, Cause: cause, Next: next}).SetPhase(status.Phase)
}
