package apply

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// errReplan says that a step was worked out from a state of the cluster that has passed.
var errReplan = errors.New("the object has changed")

// writePhase makes those of a phase's writes that need not wait.
func (r *Runner) writePhase(ctx context.Context, phase *plan.Phase) (Status, error) {
	r.status.Stage, r.status.Name = phase.Stage, phase.Title()
	if r.opts.BeforeWrites != nil {
		if err := r.opts.BeforeWrites(ctx, r.plan); err != nil {
			return Status{}, err
		}
	}
	r.history.expect(phase)
	if phase.RollBackIfStuck {
		r.history.rollsBack.Insert(idOf(phase))
	}
	var waits []string
	var fix string
	wrote := false
	for _, step := range phase.Steps {
		if step.WaitReason != "" {
			waits = append(waits, fmt.Sprintf("%s must wait: %s", step.Object, step.WaitReason))
			continue
		}
		if r.history.exhausted(idOf(phase), step) {
			failure := r.Undone(ctx, step)
			failure.Stage, failure.Name = phase.Stage, phase.Title()
			return Status{}, failure
		}
		err := r.history.recentRefusal(step, r.timings.Poll)
		if err == nil {
			err = r.write(ctx, idOf(phase), step)
			if phase.SettleDelay > 0 {
				r.lagging, r.lagEnds = idOf(phase), time.Now().Add(r.timings.SettleDelay(phase.SettleDelay))
			}
		}
		switch budget, refused := budgetRefusal(err); {
		case refused:
			waits = append(waits, fmt.Sprintf("%s cannot be evicted: %s", step.Workload, budget))
			fix = "Give the workload another Ready pod or relax its budget, and run the command again: it resumes where it stopped.\n" +
				phrase.Command("oc", "get", "pdb", "-n", step.Object.Namespace)
		case errors.Is(err, errReplan):
			return Status{Stage: phase.Stage, Name: phase.Title(), Retry: r.timings.Debounce}, nil
		case err != nil:
			return Status{}, err
		default:
			wrote = true
		}
	}
	if wrote {
		return Status{Stage: phase.Stage, Name: phase.Title()}, nil
	}
	slices.Sort(waits)
	return r.waiting(phase, phrase.Some(slices.Compact(waits)), fix), nil
}

// write sends one step, records the outcome and brings the Mirror up to date with it.
func (r *Runner) write(ctx context.Context, phase phaseID, step plan.Step) error {
	if err := r.leaseErr(); err != nil {
		return err
	}
	answer, warnings, err := r.client.send(ctx, r.planned, step, false)
	r.stale = append(r.stale, step.Object)
	result := resultOf(err)
	r.history.add(phase, step, result, err)
	if outdated(step, err) {
		// The same answer to the same step, with the Mirror refreshed in between, is no race.
		if r.conflict.lasted(describe(step)+step.ResourceVersion, r.timings.ConflictRetry) {
			r.note(step, result, err)
			return fmt.Errorf("%s: %w", describe(step), err)
		}
		return errReplan
	}
	r.conflict.end()
	r.note(step, result, err)
	if err != nil {
		return fmt.Errorf("%s: %w", describe(step), err)
	}
	r.refused.end()
	r.emit(Event{Kind: Wrote, Stage: phase.stage, Name: phase.name, Step: &step, Message: step.Summary})
	for _, warning := range warnings {
		r.emit(Event{Kind: Warning, Stage: phase.stage, Name: phase.name, Message: fmt.Sprintf("%s: %s", step.Object, warning)})
	}
	if failure := admissionFailure(step, answer, false); failure != nil && r.retreat == nil {
		failure.Stage, failure.Name = phase.stage, phase.name
		if r.isRecordedMove(phase, step) {
			r.history.rollsBack.Insert(phase)
		} else if !r.history.rollsBack.Has(phase) {
			failure.Next = "The object was stored as altered, so check it by hand: a revert may not restore it. " + failure.Next
		}
		return failure
	} else if failure != nil {
		r.emit(Event{Kind: Warning, Stage: phase.stage, Name: phase.name, Message: failure.Cause})
	}
	return r.refresh(ctx)
}

func resultOf(err error) Result {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case err == nil:
		return Done
	case answered && status.ErrStatus.Code < http.StatusInternalServerError:
		return Refused
	}
	return Unconfirmed
}

// outdated reports whether a write failed because its object is not as the plan saw it.
func outdated(step plan.Step, err error) bool {
	if step.Action == plan.Create {
		return apierrors.IsAlreadyExists(err)
	}
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}

// budgetRefusal tells a disruption budget's 429 from that of a busy server, and returns the words that name the budget.
func budgetRefusal(err error) (string, bool) {
	cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	return cause.Message, ok
}

func describe(step plan.Step) string { return fmt.Sprintf("%s %s", step.Action, step.Object) }
