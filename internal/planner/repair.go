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

// Repair makes a plan that leaves out the components that are blocked or stalled, so that the other components can still be
// placed. full is the plan that Make returned for the same cluster and options, and stalled names the instances whose gates a
// run has stopped waiting for.
//
// It returns nil if no component needs to be left out, or if the smaller plan is still blocked or is not safe.
func Repair(full *plan.Plan, o Options, stalled sets.Set[string]) *plan.Plan {
	skipped := stalled.Union(blockedInstances(full))
	// A component that is stuck halfway must stay in the plan, so that the run rolls it back.
	for _, phase := range full.Phases {
		if phase.MayNeedRollback() {
			skipped.Delete(phase.Target)
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	partial, err := makeWithout(full.Before, o, skipped)
	if err != nil {
		return nil
	}
	stillBlocked := partial.Blocked() && !partial.Next().MayNeedRollback()
	if stillBlocked || !isSafeWithSkippedComponents(partial) {
		return nil
	}
	return partial
}

// blockedInstances names the component instances, other than agents, that a blocking finding is about.
func blockedInstances(p *plan.Plan) sets.Set[string] {
	names := sets.New[string]()
	instances := lists.Filter(component.Instances(p.Before, p.Layout.Components), func(in component.Instance) bool { return !in.Agent })
	for _, f := range p.Blockers() {
		for _, in := range instances {
			if f.Component == in.Name || f.Object == componentRef(in) || in.Object != nil && f.Object == in.Ref() || audit.ControlsWorkload(in, f.Object) {
				names.Insert(in.Name)
			}
		}
	}
	return names
}

// isSafeWithSkippedComponents reports whether a plan that leaves components out may be run. It must not remove Machines or node
// labels, because a skipped component may still need them. It must not set up nodes for a pool that runs no component yet,
// because the skipped components may never fit on that pool.
func isSafeWithSkippedComponents(p *plan.Plan) bool {
	if len(p.Removes) > 0 {
		return false
	}
	s := p.Before
	poolIsInUse := slices.ContainsFunc(s.Nodes(), func(n *corev1.Node) bool { return pool.RunsPinnedPods(s, n) })
	for _, phase := range p.Phases {
		setsUpNodes := phase.Stage == plan.StageNodes || phase.Stage == plan.StageConfigPool
		if len(phase.Steps) > 0 && (phase.Task == plan.RestoreLabels || setsUpNodes && !poolIsInUse) {
			return false
		}
	}
	return true
}
