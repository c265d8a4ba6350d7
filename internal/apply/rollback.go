package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// rollback restores a component's previous placement after a run has failed. It is needed when the component would
// otherwise stay down: for a router that is stuck in its rollout, and for a placement that was only partly stored.
type rollback struct {
	// phase is the phase that moved the component. Its Target names the component instance.
	phase plan.PhaseID
	// cause is the Failure with which the run will end.
	cause *runrecord.Failure
	// patches are the patches that this run sent in the phase. There are none if an earlier run moved the component.
	patches []plan.Step
	// startedAt is when the rollback began, and restoredAt is when it had written the previous placement.
	startedAt, restoredAt time.Time
}

// patchLog remembers the patches that a run has sent, so that it can roll them back.
type patchLog struct {
	// byPhase has one patch for each object of a phase: the first that succeeded or, until one has, the last that got no clear
	// response and so may have been stored.
	byPhase map[plan.PhaseID][]plan.Step
	// confirmed has the objects to which a write has succeeded.
	confirmed sets.Set[cluster.Ref]
	// rollBackOnFailure has the phases that must be rolled back if the run fails before their gates pass.
	rollBackOnFailure sets.Set[plan.PhaseID]
}

func newPatchLog() *patchLog {
	return &patchLog{
		byPhase:           map[plan.PhaseID][]plan.Step{},
		confirmed:         sets.New[cluster.Ref](),
		rollBackOnFailure: sets.New[plan.PhaseID](),
	}
}

func (l *patchLog) add(phase plan.PhaseID, step plan.Step, result runrecord.Result) {
	if step.Action == plan.Patch && result != runrecord.Refused {
		if i := slices.IndexFunc(l.byPhase[phase], func(old plan.Step) bool { return old.Object == step.Object }); i < 0 {
			l.byPhase[phase] = append(l.byPhase[phase], step)
		} else if !l.confirmed.Has(step.Object) {
			l.byPhase[phase][i] = step
		}
	}
	if result == runrecord.Done {
		l.confirmed.Insert(step.Object)
	}
}

// hasPatchesToRollBack reports whether a phase is rolled back on failure, and this run has sent a patch in it.
func (l *patchLog) hasPatchesToRollBack(phase plan.PhaseID) bool {
	return l.rollBackOnFailure.Has(phase) && len(l.byPhase[phase]) > 0
}

// StartRollback reports whether a component must be rolled back before the run ends with a failure. If so, the next
// calls of Advance roll it back, and then return the failure. p may be nil.
func (r *Runner) StartRollback(p *plan.Plan, cause *runrecord.Failure) bool {
	cannotWrite := []runrecord.Reason{runrecord.Interrupted, runrecord.Busy, runrecord.LeaseLost, runrecord.Unauthorized}
	if p == nil || r.state >= stateRollingBack || slices.Contains(cannotWrite, cause.Reason) {
		return false
	}
	r.plan = p
	// The phase to roll back need not be the phase that failed. If a node goes down while the router moves, the run fails at
	// the earlier gate that waits for the nodes.
	for i := range p.Phases {
		if id := p.Phases[i].PhaseID; r.needsRollback(&p.Phases[i], cause) {
			r.state = stateRollingBack
			r.rollback = rollback{phase: id, cause: cause, patches: slices.Clone(r.patches.byPhase[id]), startedAt: r.clock.Now()}
			r.progress.emit(runrecord.Event{Kind: runrecord.RollingBack, Phase: id, Message: cause.Cause})
			return true
		}
	}
	return false
}

// needsRollback reports whether ending the run now could leave a phase's component down.
func (r *Runner) needsRollback(phase *plan.Phase, cause *runrecord.Failure) bool {
	id := phase.PhaseID
	movedByThisRun := r.patches.hasPatchesToRollBack(id)
	canRestore := len(phase.RollbackSteps) > 0
	if wasAlteredOrUndone(id, cause) {
		return movedByThisRun || cause.Reason == runrecord.Undone && canRestore
	}
	awaitingRollout := phase.MayNeedRollback() && phase.Gate.State != plan.Passed
	if movedByThisRun && !r.progress.passed.Has(id) {
		if cause.Reason == runrecord.Unplanned {
			// No new plan could be made, so the phase's gate is out of date. Look at the workloads instead.
			return r.unfinishedRollout(id) != nil
		}
		return awaitingRollout || len(phase.Steps) > 0 && r.unfinishedRollout(id) != nil
	}
	// An earlier run may have moved the component. Roll it back only if this run fails while it waits for that rollout, because
	// the rollout is stuck or the run has timed out.
	stalled := phase.Gate.State >= plan.Stuck || cause.Reason == runrecord.TimedOut
	return awaitingRollout && stalled && canRestore && phase == r.plan.Next()
}

// wasAlteredOrUndone reports whether the run failed because admission or another writer changed this phase's write.
// Part of the write may remain, such as a node selector without its toleration.
func wasAlteredOrUndone(id plan.PhaseID, cause *runrecord.Failure) bool {
	return (cause.Reason == runrecord.Altered || cause.Reason == runrecord.Undone) && cause.Phase == id
}

// writesUndoRecord reports whether a step is a patch that records the values that it replaces.
func writesUndoRecord(step plan.Step) bool {
	record, _, _ := unstructured.NestedString(step.Body, "metadata", "annotations", v1alpha1.UndoAnnotation)
	return step.Action == plan.Patch && record != ""
}

// writeRollback makes a pass in stateRollingBack: it writes the component's previous placement.
func (r *Runner) writeRollback(ctx context.Context) (Status, error) {
	id := r.rollback.phase
	var phase plan.Phase
	if err := r.replan(); err == nil {
		phase = ptr.Deref(r.plan.Phase(id), plan.Phase{})
	} else if len(r.rollback.patches) == 0 { // Without a plan, only the run's own patches can be undone.
		return Status{}, err
	}
	// If the plan wants to move the component again, then the placement is restored already: by another writer, or by
	// a write of this rollback whose response was lost.
	planMovesAgain := slices.ContainsFunc(phase.Steps, func(step plan.Step) bool { return step.Action == plan.Patch })
	// That does not follow after an altered or undone write, or during a rollout, because a part of the move may remain.
	alreadyRestored := planMovesAgain && !wasAlteredOrUndone(id, r.rollback.cause) && r.unfinishedRollout(id) == nil
	if !alreadyRestored {
		steps, err := invertPatches(r.rollback.patches, r.cache.Snapshot())
		if err != nil {
			return Status{}, &runrecord.Failure{Reason: runrecord.Rejected, Cause: err.Error()}
		}
		if len(steps) == 0 {
			steps = phase.RollbackSteps
		}
		if status, err := r.takeLease(ctx); err != nil || status.Retry > 0 {
			return status, err
		}
		for _, step := range steps {
			if err := r.writeStep(ctx, id, step); errors.Is(err, errReplan) {
				return Status{Phase: id, Retry: r.timings.Debounce}, nil
			} else if err != nil {
				return Status{}, err
			}
		}
	}
	r.state = stateRecovering
	r.rollback.restoredAt = r.clock.Now()
	return Status{Phase: id}, nil
}

// invertPatches returns the steps that undo exactly these patches, and keep other clients' later changes. The undo
// record is not used, because it would also undo the changes of earlier runs.
func invertPatches(patches []plan.Step, s *cluster.Snapshot) ([]plan.Step, error) {
	var steps []plan.Step
	for _, step := range slices.Backward(patches) {
		current := s.Get(step.Object)
		if current == nil {
			continue
		}
		step.Before, step.After = step.After, step.Before
		body, err := edit.Result{Before: step.Before, After: step.After}.Patch()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step.Object, err)
		}
		removeOnlyKnownKeys(body, step.Before)
		step.Body = body
		step.ResourceVersion = current.GetResourceVersion()
		step.Summary = "restore the values from before this run"
		steps = append(steps, step)
	}
	return steps, nil
}

// removeOnlyKnownKeys edits a patch that removes all labels or all annotations, so that it removes only the keys that the
// object before has. The live object may have more keys: another client may have added some, and a Snapshot does not hold all
// annotations.
func removeOnlyKnownKeys(patch, before map[string]any) {
	metadata, _ := patch["metadata"].(map[string]any)
	for _, field := range []string{"labels", "annotations"} {
		if value, found := metadata[field]; found && value == nil {
			known, _, _ := unstructured.NestedMap(before, "metadata", field)
			for key := range known {
				known[key] = nil
			}
			metadata[field] = known
		}
	}
}

// awaitRecovery makes a pass in stateRecovering: it waits for the component's rollout, and then returns the run's Failure.
func (r *Runner) awaitRecovery() (Status, error) {
	id := r.rollback.phase
	if workload := r.unfinishedRollout(id); workload != nil {
		return Status{Phase: id, Message: workload.String() + " has not finished rolling back", Retry: r.timings.Poll}, nil
	}
	// A rollback follows an altered write so quickly that the component's operator may not have seen either write yet.
	// Its workloads would then look rolled out although a rollout is still to come.
	if wasAlteredOrUndone(id, r.rollback.cause) && r.clock.Since(r.rollback.restoredAt) < r.timings.Poll {
		return Status{Phase: id, Message: waitingForOperators, Retry: r.timings.Poll}, nil
	}
	r.state = stateRolledBack
	return Status{}, r.rollback.cause
}

// instanceOf returns the component instance that a phase moves.
func instanceOf(s *cluster.Snapshot, p *plan.Plan, id plan.PhaseID) (component.Instance, bool) {
	for _, instance := range component.Instances(s, p.Layout.Components) {
		if id.Task == plan.PlaceComponent && instance.Name == id.Target {
			return instance, true
		}
	}
	return component.Instance{}, false
}

// unfinishedRollout returns the first workload of a phase's component that is still rolling out, or nil.
func (r *Runner) unfinishedRollout(id plan.PhaseID) *runrecord.Workload {
	s := r.cache.Snapshot()
	if instance, found := instanceOf(s, r.plan, id); found {
		for _, w := range instance.Workloads(s) {
			if w.Ref().Kind != cluster.CronJobs.Kind && !w.RolledOut() {
				return new(readinessOf(s, w))
			}
		}
	}
	return nil
}

// adviseRevert adds the revert command to the advice of a run that rolled a component back or left a router half moved.
func (r *Runner) adviseRevert(failure *runrecord.Failure) {
	if r.plan == nil {
		return
	}
	for _, phase := range r.plan.Phases {
		id := phase.PhaseID
		rolledBack := r.state >= stateRollingBack && r.rollback.phase == id
		halfMoved := r.patches.hasPatchesToRollBack(id) && !r.progress.passed.Has(id)
		stillRollingOut := len(phase.RollbackSteps) > 0 && r.unfinishedRollout(id) != nil
		if rolledBack || halfMoved || stillRollingOut {
			failure.Next = finding.Advicef("If %s does not stay Ready, `%s` restores the placement that it had before oc-infra.",
				id.Target, revertCommand(id)).Then(failure.Next)
		}
	}
}

func revertCommand(id plan.PhaseID) string {
	return phrase.Command("oc", "infra", "revert", "--only", id.Target)
}

// finalFailure returns the Failure that started the rollback, with the outcome of the rollback added. state is the last state
// that the run reached, and end is the Failure that ended the rollback.
func (b rollback) finalFailure(state runState, end *runrecord.Failure) *runrecord.Failure {
	failure := *b.cause
	name := b.phase.Target
	switch state {
	case stateRolledBack:
		failure.Rollback = name + " has its previous placement again, and all its pods are Ready"
	case stateRecovering:
		failure.Rollback = fmt.Sprintf("%s has its previous placement again, but %s", name, end.Cause)
	default:
		failure.Rollback = fmt.Sprintf("%s could not be rolled back (%s); run `%s`", name, end.Cause, revertCommand(b.phase))
	}
	return &failure
}
