package forecast

import (
	"flag"
	"slices"
	"testing"

	"github.com/infranodes/oc-infra/internal/forecast/scenario"
	"github.com/infranodes/oc-infra/internal/lists"
)

var scenarios = flag.Uint64("scenarios", 1000, "how many random scenarios to check the worst-case bounds on")

// newSimulation returns a scenario's cluster with its new nodes.
func newSimulation(s scenario.Scenario) *Simulation {
	sim := New(s.Snapshot())
	for _, n := range s.NewNodes {
		sim.AddNode(NewNode{Node: n.Node, TemplateNode: n.TemplateNode})
	}
	return sim
}

// The real scheduler shows only one outcome of a scenario. This test compares the bounds with all outcomes.
func TestBoundsAgreeWithSearch(t *testing.T) {
	var alwaysFits, neverFits int
	for seed := range *scenarios {
		s := scenario.New(seed)
		sim := newSimulation(s)
		for _, step := range s.Steps {
			if step.Evict {
				sim.Evict(step.Running()...)
				continue
			}
			var rollouts []*rollout
			for _, w := range step.Workloads() {
				rollouts = append(rollouts, sim.workloads.update(w))
			}
			b := newBatch(sim.state, rollouts)
			b.decideByBounds()
			b.simulate()
			// A single search over all rollouts does not depend on independentGroups being right.
			b.resolveAssumedConstraints()
			all := newSearch(rollouts, b.assumedPods)
			all.undecided = rollouts
			all.run(b.initialBindings)
			for _, r := range rollouts {
				if r.alwaysFits && all.canStall[r] || r.neverFits && all.canComplete[r] {
					t.Errorf("%s: the bounds say alwaysFits=%t neverFits=%t, but the search found canComplete=%t canStall=%t",
						r.workload, r.alwaysFits, r.neverFits, all.canComplete[r], all.canStall[r])
				}
			}
			alwaysFits += lists.Count(rollouts, func(r *rollout) bool { return r.alwaysFits })
			neverFits += lists.Count(rollouts, func(r *rollout) bool { return r.neverFits })
			b.commit()
			if !allComplete(rollouts) {
				break
			}
		}
	}
	t.Logf("the bounds found %d workloads that always fit and %d that never fit", alwaysFits, neverFits)
	if least := int(*scenarios / 10); alwaysFits < least || neverFits < least {
		t.Error("the scenarios hardly test the bounds")
	}
}

func TestEveryPendingPodHasAReason(t *testing.T) {
	for seed := range *scenarios {
		s := scenario.New(seed)
		sim := newSimulation(s)
		for _, step := range s.Steps {
			var results []Result
			if step.Evict {
				results = sim.Evict(step.Running()...)
			} else {
				results = sim.Roll(step.Workloads()...)
			}
			for _, r := range results {
				lacksText := slices.ContainsFunc(r.Reasons, func(r Reason) bool { return r.Message == "" || r.Fix == "" })
				if lacksText || (r.Placed < r.Pods) != (len(r.Reasons) > 0) || len(r.Nodes) != r.Placed || r.Uncertain && len(r.Notes) == 0 {
					t.Errorf("%+v", r)
				}
			}
		}
	}
}
