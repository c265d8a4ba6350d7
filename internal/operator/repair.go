package operator

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// repairState tracks the repair plan, which leaves out the components that are blocked or stalled. With it, the operator
// keeps correcting drift in the remaining components.
type repairState struct {
	// stalled names the component instances at whose gates a run has failed, and whose gates have not passed since.
	stalled sets.Set[string]
	// plan caches the result of planner.Repair for fullPlan, the plan of the whole layout. It may be nil.
	plan, fullPlan *plan.Plan
	// inUse is true once the current run has used a repair plan. The run then keeps using repair plans, even one with no
	// steps left, so that it can wait for their gates and finish.
	inUse bool
}

// noteFailure marks a component as stalled if a run failed at its gate and did not roll it back. f may be nil.
func (r *repairState) noteFailure(f *runrecord.Failure) {
	if f == nil || f.Rollback != "" {
		return
	}
	failedAtGate := f.Reason == runrecord.Stalled || f.Reason == runrecord.TimedOut
	if failedAtGate && f.Phase.Stage == plan.StageComponents && f.Phase.Task == plan.PlaceComponent {
		r.stalled = sets.New(f.Phase.Target).Union(r.stalled)
		r.fullPlan = nil // The cached repair plan is out of date.
	}
}

// repairPlan returns the newest plan without the components that are blocked or stalled, or nil if there is no such plan.
func (s *reconcileState) repairPlan() *plan.Plan {
	r := &s.repairs
	if s.mode != modeEnforce || s.plan == nil {
		return nil
	}
	if r.fullPlan != s.plan {
		for name := range r.stalled {
			phase := s.plan.Phase(plan.PhaseID{Stage: plan.StageComponents, Task: plan.PlaceComponent, Target: name})
			if phase == nil || len(phase.Steps) > 0 || phase.Gate.State == plan.Passed {
				r.stalled.Delete(name)
			}
		}
		r.plan = planner.Repair(s.plan, planner.Options{Layout: &s.layout.Spec}, r.stalled)
		r.fullPlan = s.plan
	}
	return r.plan
}

// planToRun returns the plan that a run would carry out now, or nil if no plan could be made.
func (s *reconcileState) planToRun() *plan.Plan {
	if repair := s.repairPlan(); repair != nil && (s.repairs.inUse || len(repair.Steps()) > 0) {
		return repair
	}
	return s.plan
}

// planForRun is the operator's apply.Planner.
func (s *reconcileState) planForRun(snapshot *cluster.Snapshot) (*plan.Plan, error) {
	fullPlan, err := s.makePlan(snapshot)
	p := s.planToRun()
	if p != fullPlan {
		s.repairs.inUse = true
	}
	return p, err
}
