package operator

import (
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
	"github.com/infranodes/oc-infra/internal/timing"
)

const howToResume = "The operator has stopped making changes. To try again, change the annotation " +
	v1alpha1.RetryAnnotation + " on the InfraLayout."

// retryPolicy says when the next run may start after a failure.
type retryPolicy int

const (
	afterDelay      retryPolicy = iota // At lastFailure.retryAt.
	afterGateChange                    // When the stalled gate changes. Each plan shows the gate, so no run has to wait for it.
	suspended                          // When the user asks for it, because every attempt would restart pods in vain.
)

// lastFailure describes the last run that failed. The zero value means that there is none, and prevents no run.
type lastFailure struct {
	status  syncStatus
	phase   plan.PhaseID
	policy  retryPolicy
	retryAt time.Time
	// isRepair is true if the run left out the components that are blocked or stalled.
	isRepair bool
}

func newLastFailure(f *runrecord.Failure, now time.Time, timings timing.Timings) lastFailure {
	status := syncStatus{state: blocked, reason: string(f.Reason), message: inPhase(f.Phase, f.Cause), retry: timings.BlockedRetry}
	policy := afterDelay
	switch {
	case f.Rollback != "":
		policy = suspended
		status.reason = reasonRolledBack
		status.message += "; " + f.Rollback
	case f.Reason == runrecord.Undone:
		policy = suspended
	case f.Reason == runrecord.Stalled:
		policy = afterGateChange
	case f.Reason == runrecord.Busy, f.Reason == runrecord.LeaseLost:
		status.state = progressing
		status.retry = timings.BusyRetry
	}
	if policy == suspended {
		status.message += ". " + howToResume
	}
	return lastFailure{status: status, phase: f.Phase, policy: policy, retryAt: now.Add(status.retry)}
}

// suspensionFromStatus returns the suspension that an earlier process recorded in the status, if the spec is unchanged.
func suspensionFromStatus(l *v1alpha1.InfraLayout) lastFailure {
	c := meta.FindStatusCondition(l.Status.Conditions, v1alpha1.ConditionBlocked)
	if c == nil || c.Status != metav1.ConditionTrue {
		return lastFailure{}
	}
	isSuspension := c.Reason == string(runrecord.Undone) || c.Reason == reasonRolledBack
	recordedFor := observedSpec{uid: l.UID, generation: c.ObservedGeneration, retry: l.Status.ObservedRetry}
	if !isSuspension || recordedFor != observedSpecOf(l) {
		return lastFailure{}
	}
	return lastFailure{status: syncStatus{state: blocked, reason: c.Reason, message: c.Message, retry: resyncPeriod}, policy: suspended}
}

func (f lastFailure) preventsRun(now time.Time) bool {
	return f.policy != afterDelay || now.Before(f.retryAt)
}

// isResolvedIn reports whether a new plan shows that the cause of the failure is gone.
func (f lastFailure) isResolvedIn(p *plan.Plan) bool {
	next := p.Next()
	switch f.policy {
	case suspended:
		return len(p.Steps()) == 0
	case afterGateChange:
		return next == nil || next.PhaseID != f.phase || len(next.Steps) > 0 || next.Gate.State < plan.Stuck
	}
	return next == nil
}
