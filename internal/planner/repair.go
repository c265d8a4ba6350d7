package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Repair plans what can be done for the other components while some are blocked or stalled. full is the plan that Make
// returned for the same cluster and options, and stalled names the instances whose gates a run has given up on.
//
// It returns nil if nothing needs to be left out, or if leaving components out is not enough or not safe. It is not safe to
// take nodes away from a component that stays behind, or to build a pool that some components would not fit on.
func Repair(full *plan.Plan, o Options, stalled sets.Set[string]) *plan.Plan {
	s, skipped := full.Before, stalled.Clone()
	instances := lists.Filter(component.Instances(s, full.Layout.Components), func(in component.Instance) bool { return !in.Agent })
	for _, f := range full.Blockers() {
		for _, in := range instances {
			if f.Component == in.Name || f.Object == componentRef(in) || in.Object != nil && f.Object == in.Ref() || audit.Controls(in, f.Object) {
				skipped.Insert(in.Name)
			}
		}
	}
	// A component that is stuck halfway must stay in the plan, so that the run rolls it back.
	for _, phase := range lists.Filter(full.Phases, func(phase plan.Phase) bool { return phase.MayNeedRollback() }) {
		skipped.Delete(phase.Target)
	}
	if len(skipped) == 0 {
		return nil
	}
	p, err := makeWithout(s, o, skipped)
	if err != nil || p.Blocked() && !p.Next().MayNeedRollback() || len(p.Removes) > 0 {
		return nil
	}
	hasComponents := slices.ContainsFunc(s.Nodes(), func(n *corev1.Node) bool { return pool.RunsPinnedPods(s, n) })
	for _, phase := range lists.Filter(p.Phases, func(phase plan.Phase) bool { return len(phase.Steps) > 0 }) {
		if phase.Task == plan.RestoreLabels || !hasComponents && (phase.Stage == plan.StageNodes || phase.Stage == plan.StageConfigPool) {
			return nil
		}
	}
	return p
}
