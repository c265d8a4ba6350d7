package forecast

import (
	"flag"
	"slices"
	"testing"

	"github.com/infranodes/oc-infra/internal/forecast/scenario"
)

var scenarios = flag.Uint64("scenarios", 1000, "how many random scenarios to check the counting arguments on")

// start returns a scenario's cluster with its new nodes.
func start(s scenario.Scenario) *Simulation {
	sim := New(s.Snapshot())
	for _, n := range s.NewNodes {
		sim.AddNode(NewNode{Node: n.Node, TemplateNode: n.TemplateNode})
	}
	return sim
}

// The real scheduler shows one outcome of a case. This holds the counting arguments against all of them.
func TestCountingAgreesWithSearch(t *testing.T) {
	var sure, stuck int
	for seed := range *scenarios {
		s := scenario.New(seed)
		sim := start(s)
		for _, step := range s.Steps {
			if step.Evict {
				sim.Evict(step.Running()...)
				continue
			}
			var jobs []*job
			for _, w := range step.Workloads() {
				jobs = append(jobs, sim.rollout(w))
			}
			b := sim.newBatch(jobs)
			b.prove()
			b.play()
			// One search over everything, which also leaves out the parting into groups.
			b.loosenFloating()
			all := newSearch(jobs, b.floating)
			all.doubtful = jobs
			all.run(b.start)
			for _, j := range jobs {
				if j.sure && all.fails[j] || j.stuck && all.fits[j] {
					t.Errorf("%s: counting says sure=%t stuck=%t, but the search saw fits=%t fails=%t", j.workload, j.sure, j.stuck, all.fits[j], all.fails[j])
				}
			}
			sure += count(jobs, func(j *job) bool { return j.sure })
			stuck += count(jobs, func(j *job) bool { return j.stuck })
			b.finish()
			if slices.ContainsFunc(jobs, func(j *job) bool { return !j.done() }) {
				break
			}
		}
	}
	t.Logf("counting found %d workloads sure to fit and %d sure not to", sure, stuck)
	if least := int(*scenarios / 10); sure < least || stuck < least {
		t.Error("the scenarios hardly test the counting")
	}
}

func TestEveryShortfallHasReasons(t *testing.T) {
	for seed := range *scenarios {
		s := scenario.New(seed)
		sim := start(s)
		for _, step := range s.Steps {
			var results []Result
			if step.Evict {
				results = sim.Evict(step.Running()...)
			} else {
				results = sim.Roll(step.Workloads()...)
			}
			for _, r := range results {
				mute := slices.ContainsFunc(r.Reasons, func(r Reason) bool { return r.Message == "" || r.Fix == "" })
				if mute || (r.Placed < r.Pods) != (len(r.Reasons) > 0) || len(r.Nodes) != r.Placed || r.Uncertain && len(r.Notes) == 0 {
					t.Errorf("%+v", r)
				}
			}
		}
	}
}
