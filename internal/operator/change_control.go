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

// held ends a run whose next writes are not allowed yet. It is not a failure, and never appears in the status.
const held runrecord.Reason = "Held"

// beforeWrites is called before each phase's writes. A run is only ever held there, so it always waits for the rollout that it
// has started, and rolls back a router that is stuck.
func (s *reconcileState) beforeWrites(ctx context.Context, p *plan.Plan) error {
	if status, isHeld := s.hold(p); isHeld {
		s.heldStatus = status
		return &runrecord.Failure{Reason: held, Cause: status.message}
	}
	return s.announceRemovals(ctx, p)
}

// hold returns the status to report if the steps of a plan's next phase have to wait for an approval or a window.
func (s *reconcileState) hold(p *plan.Plan) (status syncStatus, isHeld bool) {
	next := p.Next()
	if next == nil || len(next.Steps) == 0 {
		return status, false
	}
	writes := phrase.Count(len(p.Steps()), "write")
	switch published, err := s.planToApprove(p); {
	case err != nil:
		return syncStatus{blocked, string(runrecord.Blocked), "the plan cannot be published for approval: " + err.Error(), s.timings.BlockedRetry}, true
	case published != nil && !published.Approved:
		return syncStatus{drifted, reasonAwaitingApproval,
			fmt.Sprintf("a plan of %s waits for: oc infra approve %s", writes, published.Digest), resyncPeriod}, true
	}
	now := s.options.Calendar.Now()
	if s.windows.IsOpen(now) || !needsWindow(p, next) || next.PhaseID == s.underWay && mustBeFinished(next) {
		return status, false
	}
	opening := s.windows.NextOpening(now)
	return syncStatus{drifted, reasonOutsideWindow,
		fmt.Sprintf("the next window opens at %s, and %s will then be made", opening.Format(time.RFC3339), writes),
		min(opening.Sub(now), resyncPeriod)}, true
}

// needsWindow reports whether a phase may move a pod or remove a machine. Only the phases that are known to do neither are
// exempt: those that add nodes, labels and NoSchedule taints, and those that uncordon nodes.
func needsWindow(p *plan.Plan, phase *plan.Phase) bool {
	switch phase.Task {
	case plan.RecordLayout, plan.UncordonNodes, plan.CancelDrains:
		return false
	case plan.MainTask:
		// A label can put a node in another MachineConfigPool, and an autoscaler with a lower bound removes machines.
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

// whilePaused returns the status to report in place of one that says that the cluster matches the layout or will be changed.
func whilePaused(status syncStatus, p *plan.Plan) syncStatus {
	switch status.state {
	case ready:
		status.reason, status.message = reasonPaused, status.message+", and the operator is paused"
	case drifted, progressing:
		status.state, status.reason = drifted, reasonPaused
		status.message = fmt.Sprintf("the operator is paused, with %s left to make", phrase.Count(len(p.Steps()), "write"))
	}
	return status
}
