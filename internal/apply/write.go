package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// errReplan means that a step's object has changed since the step was planned.
var errReplan = errors.New("the object has changed")

// writePhase writes each step of a phase that does not have to wait.
func (r *Runner) writePhase(ctx context.Context, phase *plan.Phase) (Status, error) {
	id := phase.PhaseID
	r.progress.phase = id
	if r.opts.BeforeWrites != nil {
		if err := r.opts.BeforeWrites(ctx, r.plan); err != nil {
			return Status{}, err
		}
	}
	r.limits.allowEvictions(phase)
	if phase.RollBackIfStuck {
		r.patches.rollBackOnFailure.Insert(id)
	}
	var waitReasons []string
	var fix finding.Fix
	for _, step := range phase.Steps {
		if step.WaitReason != "" {
			waitReasons = append(waitReasons, fmt.Sprintf("%s must wait: %s", step.Object, step.WaitReason))
			continue
		}
		if r.limits.exceeded(id, step) {
			return Status{}, r.client.UndoneFailure(ctx, step).SetPhase(id)
		}
		err := r.limits.recentRefusal(step, r.timings.Poll)
		if err == nil {
			err = r.writeStep(ctx, id, step)
			if phase.SettleDelay > 0 {
				r.settlingPhase = id
				r.settledAt = r.clock.Now().Add(r.timings.SettleDelay(phase.SettleDelay))
			}
		}
		message, refused := refusedByPDB(err)
		switch {
		case refused:
			waitReasons = append(waitReasons, fmt.Sprintf("%s cannot be evicted: %s", step.Workload, message))
			fix = finding.Advice("Give the workload another Ready pod or relax its PodDisruptionBudget, and run the command again. "+
				resumesNote).Run("oc", "get", "pdb", "-n", step.Object.Namespace)
		case errors.Is(err, errReplan):
			return Status{Phase: id, Retry: r.timings.Debounce}, nil
		case err != nil:
			return Status{}, err
		}
	}
	if len(waitReasons) < len(phase.Steps) { // Something was written, so plan again at once.
		return Status{Phase: id}, nil
	}
	slices.Sort(waitReasons)
	return Status{Phase: id, Message: phrase.ShortList(slices.Compact(waitReasons)), Fix: fix, Retry: r.timings.Poll}, nil
}

// writeAttempt identifies a write to one version of an object.
type writeAttempt struct {
	action          plan.Action
	object          cluster.Ref
	resourceVersion string
}

// writeStep sends one step, records the outcome and refreshes the object in the cache.
func (r *Runner) writeStep(ctx context.Context, phase plan.PhaseID, step plan.Step) error {
	if err := r.lease.Err(); err != nil {
		return err
	}
	response, err := r.writer.Write(ctx, r.snapshot, step)
	r.stale = append(r.stale, step.Object)
	r.limits.add(phase, step, err)
	r.patches.add(phase, step, resultOf(err))
	// A conflict is normally a race with another writer, which a new plan resolves. It is an error only if new plans keep
	// making the same write against the same resource version.
	attempt := writeAttempt{action: step.Action, object: step.Object, resourceVersion: step.ResourceVersion}
	if !isOutdated(step, err) {
		r.conflict.reset()
	} else if !r.conflict.lasted(attempt, r.clock.Now(), r.timings.ConflictRetry) {
		return errReplan
	}
	r.recorder.addAttempt(step, err, r.state == stateRollingBack)
	if err != nil {
		return fmt.Errorf("%s: %w", describe(step), err)
	}
	r.authError.reset()
	r.progress.emit(runrecord.Event{Kind: runrecord.Wrote, Phase: phase, Step: &step, Message: step.Summary})
	for _, warning := range response.Warnings {
		r.progress.warn(phase, fmt.Sprintf("%s: %s", step.Object, warning))
	}
	if len(response.AlteredFields) > 0 {
		cause := fmt.Sprintf("admission altered the write (%s): it removed or changed %s",
			describe(step), phrase.ShortList(response.AlteredFields))
		if r.state != stateRollingBack {
			return r.failAltered(phase, step, cause)
		}
		r.progress.warn(phase, cause)
	}
	return r.refreshCache(ctx)
}

// failAltered returns the Failure for a write that admission altered. If the write moved a component, it also marks the phase
// to be rolled back.
func (r *Runner) failAltered(phase plan.PhaseID, step plan.Step, cause string) *runrecord.Failure {
	if _, isComponent := instanceOf(r.snapshot, r.plan, phase); isComponent && writesUndoRecord(step) {
		r.patches.rollBackOnFailure.Insert(phase)
	}
	failure := &runrecord.Failure{Reason: runrecord.Altered, Cause: cause, Next: exemptFromAdmission}
	if !r.patches.rollBackOnFailure.Has(phase) {
		failure.Next = finding.Advice("The altered object was stored. Check it by hand, because a revert may not restore it.").
			Then(failure.Next)
	}
	return failure.SetPhase(phase)
}

func describe(step plan.Step) string { return fmt.Sprintf("%s %s", step.Action, step.Object) }
