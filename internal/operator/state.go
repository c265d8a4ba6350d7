package operator

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/layout"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/window"
)

// repeatWindow is how long the operator remembers its writes. A run detects a writer that undoes a write immediately. If that
// writer syncs only every few minutes, each run succeeds, so the operator must also count repeats across runs.
const repeatWindow = time.Hour

// observedSpec identifies one version of what the user asks for. Deleting the InfraLayout increments its generation too.
type observedSpec struct {
	uid        types.UID
	generation int64
	// retry is the value of the annotation that the user changes to make a suspended operator try again.
	retry string
}

func observedSpecOf(l *v1alpha1.InfraLayout) observedSpec {
	return observedSpec{uid: l.UID, generation: l.Generation, retry: l.Annotations[v1alpha1.RetryAnnotation]}
}

// mode says what the operator may do to the cluster.
type mode int

const (
	modeObserve mode = iota // It only reports.
	modeEnforce             // It applies the layout.
	modeRevert              // It reverts everything, because an enforced InfraLayout is being deleted.
)

// reconcileState is what the operator remembers between reconciles. It is replaced when the observedSpec changes.
type reconcileState struct {
	*dependencies
	observed observedSpec
	mode     mode
	// layout is the InfraLayout as it was last read. validSpec is its spec, or an empty spec if that is invalid.
	layout    *v1alpha1.InfraLayout
	validSpec v1alpha1.InfraLayoutSpec

	// plan and planErr are the result of planning from snapshot.
	snapshot *cluster.Snapshot
	plan     *plan.Plan
	planErr  error

	repairs repairState
	// run is the run in progress, or nil.
	run         *apply.Runner
	lastFailure lastFailure
	writes      *apply.WriteHistory
	// announced has the Machines whose removal has been announced in an Event.
	announced sets.Set[cluster.Ref]

	windows window.Windows
	// lastWrittenPhase is the phase of the current run's last write.
	lastWrittenPhase plan.PhaseID
	// heldStatus names the approval or the maintenance window for which the last run ended.
	heldStatus syncStatus
}

func newReconcileState(deps *dependencies, l *v1alpha1.InfraLayout) reconcileState {
	s := reconcileState{
		dependencies: deps, observed: observedSpecOf(l), lastFailure: suspensionFromStatus(l),
		writes: apply.NewWriteHistory(deps.clock, repeatWindow), announced: sets.New[cluster.Ref](),
	}
	if l.Spec.Mode == v1alpha1.ModeEnforce {
		s.mode = modeEnforce
		if l.DeletionTimestamp != nil {
			s.mode = modeRevert
		}
	}
	if layout.Validate(&l.Spec, component.KnownNames) == nil {
		s.validSpec = l.Spec
	}
	if windows, errs := window.Parse(l.Spec.Windows); len(errs) == 0 {
		s.windows = windows
	}
	return s
}

// mayWrite reports whether the operator may change the cluster at all.
func (s *reconcileState) mayWrite() bool { return s.mode != modeObserve && !s.layout.Spec.Paused }

// makePlan plans the whole layout. It plans only once for each Snapshot.
func (s *reconcileState) makePlan(snapshot *cluster.Snapshot) (*plan.Plan, error) {
	if snapshot == s.snapshot {
		return s.plan, s.planErr
	}
	s.metrics.plans.Inc()
	s.snapshot = snapshot
	s.plan = nil // Let the old plan be garbage collected while the new plan is made.
	// The windows apply to a revert too, so they are checked here: planner.Revert does not validate the layout.
	if _, errs := window.Parse(s.layout.Spec.Windows); len(errs) > 0 {
		s.planErr = errs.ToAggregate()
	} else if s.mode == modeRevert {
		s.plan, s.planErr = planner.Revert(snapshot, planner.RevertOptions{All: true, Accept: s.layout.Spec.AcceptedRisks})
	} else {
		s.plan, s.planErr = planner.Make(snapshot, planner.Options{Layout: &s.layout.Spec})
	}
	return s.plan, s.planErr
}

// advance makes one pass of the current run. Without a current run, it first starts one, if that is needed and allowed.
func (s *reconcileState) advance(ctx context.Context, cache apply.Cache) syncStatus {
	if s.run == nil {
		status := s.startRun(ctx, cache)
		if s.run == nil {
			return status
		}
	}
	pass, failure := s.run.Advance(ctx)
	if pass.Done || failure != nil {
		return s.finishRun(ctx, failure)
	}
	return s.statusDuringRun(pass)
}

// finishRun ends the current run, remembers its failure and returns the status to report. failure is nil if the run succeeded.
func (s *reconcileState) finishRun(ctx context.Context, failure *runrecord.Failure) syncStatus {
	wasRepair := s.repairs.inUse
	s.endRun(ctx)
	if failure == nil {
		s.lastFailure = lastFailure{}
		return s.currentStatus()
	}
	if failure.Rollback == "" {
		switch failure.Reason {
		case reasonHeld:
			return s.statusWhileHeld(s.heldStatus)
		case runrecord.Blocked, runrecord.Unplanned: // These need not be remembered, because each new plan shows them again.
			s.lastFailure = lastFailure{}
			return s.currentStatus()
		}
	}
	s.repairs.noteFailure(failure)
	s.lastFailure = newLastFailure(failure, s.clock.Now(), s.timings)
	s.lastFailure.isRepair = wasRepair
	return s.lastFailure.status
}

// statusDuringRun returns the status to report after a pass that did not end the run.
func (s *reconcileState) statusDuringRun(pass apply.Status) syncStatus {
	status := syncStatus{state: progressing, reason: reasonApplying, message: inPhase(pass.Phase, pass.Message), retry: pass.Retry}
	current := s.currentStatus()
	switch {
	case s.repairs.inUse && current.state == blocked:
		status = current
	case s.lastFailure.status.state == blocked:
		// Stay Blocked until the new run has written something. Otherwise each retry would restart the alert's timer.
		status = s.lastFailure.status
	case s.mode == modeRevert:
		status.reason = reasonReverting
	case pass.Message != "":
		status.reason = reasonWaiting
	}
	status.retry = pass.Retry
	return status
}

// statusWhileHeld returns the status to report while writes wait for an approval or a window. If the whole layout is blocked,
// those writes belong to the repair plan, so the status stays Blocked and its message mentions the wait.
func (s *reconcileState) statusWhileHeld(held syncStatus) syncStatus {
	status := s.currentStatus()
	if status.state != blocked {
		return held
	}
	status.message += " For the other components, " + held.message
	status.retry = min(status.retry, held.retry)
	return status
}

// currentStatus returns the status that the newest plan shows.
func (s *reconcileState) currentStatus() syncStatus {
	switch {
	case s.planErr != nil:
		return syncStatus{state: blocked, reason: reasonInvalid, message: s.planErr.Error(), retry: s.timings.BlockedRetry}
	case s.mode == modeRevert && s.plan.Next() == nil: // Nothing is left to revert, so findings no longer matter.
		return syncStatus{state: ready, reason: reasonInPlace, retry: resyncPeriod}
	}
	return statusOfPlan(s.plan, s.timings.BlockedRetry)
}

// startRun sets s.run if a run is needed and allowed. Otherwise it returns the status to report.
func (s *reconcileState) startRun(ctx context.Context, cache apply.Cache) syncStatus {
	p, err := s.makePlan(cache.Snapshot())
	status := s.currentStatus()
	if err != nil || !s.mayWrite() {
		return s.unlessSuspended(status)
	}
	repair := s.repairPlan()
	failedPlan := p
	if s.lastFailure.isRepair && repair != nil {
		failedPlan = repair
	}
	if s.lastFailure.isResolvedIn(failedPlan) {
		s.lastFailure = lastFailure{}
	}
	// A failed run of the whole layout does not delay the repair plan, unless the failure has suspended the operator.
	hasRepairs := repair != nil && len(repair.Steps()) > 0
	mayRepair := hasRepairs && !s.lastFailure.isRepair && s.lastFailure.policy != suspended
	switch {
	case s.lastFailure.preventsRun(s.clock.Now()) && !mayRepair:
		return s.lastFailure.status
	case hasRepairs:
		p = repair
	case status.state == ready, p.IsBlockedAtStart():
		return status
	}
	if heldStatus, isHeld := s.checkChangeControl(p); isHeld {
		return s.statusWhileHeld(heldStatus)
	}
	run := apply.New(s.applyClient, cache, s.planForRun, apply.Options{
		Timeout: s.options.Timeout, Grace: s.options.Grace, Clock: s.clock, Progress: s.onRunEvent, BeforeWrites: s.beforeWrites,
	})
	// If a write keeps being undone, the run starts only to roll back a component that the write has left half moved.
	if failure := s.findUndoneWrite(ctx, p); failure != nil && !run.StartRollback(p, failure) {
		s.lastFailure = newLastFailure(failure, s.clock.Now(), s.timings)
		return s.lastFailure.status
	}
	s.run = run
	return status
}

// findUndoneWrite returns a Failure if the plan has a write that earlier runs have made too often.
func (s *reconcileState) findUndoneWrite(ctx context.Context, p *plan.Plan) *runrecord.Failure {
	for _, phase := range p.Phases {
		for _, step := range phase.Steps {
			if s.writes.KeepsBeingUndone(phase.PhaseID, step) {
				return s.applyClient.UndoneFailure(ctx, step).SetPhase(phase.PhaseID)
			}
		}
	}
	return nil
}

// unlessSuspended replaces a status with that of the suspension, if there is one. The InfraLayout's status must keep
// showing a suspension, because nothing else records it across a restart.
func (s *reconcileState) unlessSuspended(status syncStatus) syncStatus {
	if s.lastFailure.policy == suspended {
		status.state, status.reason, status.message = blocked, s.lastFailure.status.reason, s.lastFailure.status.message
	}
	return status
}

// endRun ends the run in progress, if any, and releases the Lease.
func (s *reconcileState) endRun(ctx context.Context) {
	if s.run != nil {
		s.run.Close(ctx)
		s.run = nil
		s.repairs.inUse = false
		s.lastWrittenPhase = plan.PhaseID{}
	}
}
