package operator

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// repairs is what the operator remembers in order to keep the other components in place while one is blocked or stalled.
type repairs struct {
	// stalled names the component instances whose gates a run has given up on, and that have not passed since.
	stalled sets.Set[string]
	// plan is the result of planner.Repair for the plan madeFor. It may be nil.
	plan, madeFor *plan.Plan
	// running is true once the current run has used that plan. The run then keeps to it, so that it can finish.
	running bool
}

// noteFailure remembers a component that a run has given up on. The failure may be nil.
func (r *repairs) noteFailure(f *runrecord.Failure) {
	if f != nil && (f.Reason == runrecord.Stalled || f.Reason == runrecord.TimedOut) && f.Rollback == "" &&
		f.Phase.Stage == plan.StageComponents && f.Phase.Task == plan.PlaceComponent {
		r.stalled, r.madeFor = sets.New(f.Phase.Target).Union(r.stalled), nil
	}
}

// repairPlan returns the newest plan without the components that are blocked or stalled, or nil if there is no such plan.
func (s *reconcileState) repairPlan() *plan.Plan {
	r := &s.repairs
	if s.mode != modeEnforce || s.plan == nil {
		return nil
	}
	if r.madeFor != s.plan {
		for name := range r.stalled {
			phase := s.plan.Phase(plan.PhaseID{Stage: plan.StageComponents, Task: plan.PlaceComponent, Target: name})
			if phase == nil || len(phase.Steps) > 0 || phase.Gate.State == plan.Passed {
				r.stalled.Delete(name)
			}
		}
		r.plan, r.madeFor = planner.Repair(s.plan, planner.Options{Layout: &s.layout.Spec}, r.stalled), s.plan
	}
	return r.plan
}

// planToRun returns the plan that a run would carry out now, or nil if no plan could be made.
func (s *reconcileState) planToRun() *plan.Plan {
	if repair := s.repairPlan(); repair != nil && (s.repairs.running || len(repair.Steps()) > 0) {
		return repair
	}
	return s.plan
}

// planForRun is the operator's apply.Planner.
func (s *reconcileState) planForRun(snapshot *cluster.Snapshot) (*plan.Plan, error) {
	whole, err := s.makePlan(snapshot)
	p := s.planToRun()
	s.repairs.running = s.repairs.running || p != whole
	return p, err
}
