package operator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// reasonHeld ends a run whose next writes must wait for an approval or a maintenance window. It is not a failure, and never
// appears in the status.
const reasonHeld runrecord.Reason = "Held"

// beforeWrites is called before each phase's writes, and ends the run if they must wait. This is the only point at which
// change control stops a run, so a run always waits for a rollout that it has started, and rolls back a router that is stuck.
func (s *reconcileState) beforeWrites(ctx context.Context, p *plan.Plan) error {
	if status, isHeld := s.checkChangeControl(p); isHeld {
		s.heldStatus = status
		return &runrecord.Failure{Reason: reasonHeld, Cause: status.message}
	}
	return s.announceRemovals(ctx, p)
}

// checkChangeControl reports whether the steps of a plan's next phase must wait for an approval or a maintenance window. If
// so, it also returns the status to report.
func (s *reconcileState) checkChangeControl(p *plan.Plan) (status syncStatus, isHeld bool) {
	next := p.Next()
	if next == nil || len(next.Steps) == 0 {
		return syncStatus{}, false
	}
	writes := phrase.Count(len(p.Steps()), "write")
	published, err := s.planToApprove(p)
	if err != nil {
		message := "the plan cannot be published for approval: " + err.Error()
		return syncStatus{state: blocked, reason: string(runrecord.Blocked), message: message, retry: s.timings.BlockedRetry}, true
	}
	if published != nil && !published.Approved {
		message := fmt.Sprintf("a plan of %s waits for: oc infra approve %s", writes, published.Digest)
		return syncStatus{state: drifted, reason: reasonAwaitingApproval, message: message, retry: resyncPeriod}, true
	}
	now := s.options.Calendar.Now()
	finishesStartedPhase := next.PhaseID == s.lastWrittenPhase && mustBeFinished(next)
	if s.windows.IsOpen(now) || !needsWindow(p, next) || finishesStartedPhase {
		return syncStatus{}, false
	}
	opening := s.windows.NextOpening(now)
	message := fmt.Sprintf("the next window opens at %s, and %s will then be made", opening.Format(time.RFC3339), writes)
	return syncStatus{state: drifted, reason: reasonOutsideWindow, message: message, retry: min(opening.Sub(now), resyncPeriod)}, true
}

// needsWindow reports whether a phase may move a pod or remove a machine. Only the phases that are known to do neither are
// exempt: those that add nodes, labels and NoSchedule taints, and those that uncordon nodes.
func needsWindow(p *plan.Plan, phase *plan.Phase) bool {
	switch phase.Task {
	case plan.RecordLayout, plan.UncordonNodes, plan.CancelDrains:
		return false
	case plan.MainTask:
		// Even the nodes stage can be disruptive. A label can put a node in another MachineConfigPool, which reboots it, and
		// lowering an autoscaler's bounds removes Machines.
		return phase.Stage != plan.StageNodes ||
			slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Rule == rule.NodeReboot.Name }) ||
			slices.ContainsFunc(phase.Steps, changesAutoscaler)
	}
	return true
}

func changesAutoscaler(step plan.Step) bool {
	return step.Action != plan.Create && (step.Object.Kind == cluster.MachineAutoscalers.Kind || step.Object.Kind == cluster.NodePools.Kind)
}

// mustBeFinished reports whether stopping within a phase would leave a component half moved, or a node half drained.
func mustBeFinished(phase *plan.Phase) bool {
	return phase.Task == plan.PlaceComponent || phase.Task == plan.DrainMachine
}

// whilePaused adjusts a status to say that the operator is paused. A blocked or unknown status stays as it is.
func whilePaused(status syncStatus, p *plan.Plan) syncStatus {
	switch status.state {
	case ready:
		status.reason = reasonPaused
		status.message += ", and the operator is paused"
	case drifted, progressing:
		status.state, status.reason = drifted, reasonPaused
		status.message = fmt.Sprintf("the operator is paused, with %s left to make", phrase.Count(len(p.Steps()), "write"))
	}
	return status
}
