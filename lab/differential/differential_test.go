// Package differential_test runs random scenarios through both the forecast and the real kube-scheduler.
package differential_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/forecast/scenario"
	"github.com/infranodes/oc-infra/internal/phrase"
)

var (
	cases = flag.Int("cases", 50, "how many cases to run")
	seed  = flag.Uint64("seed", 1, "the seed of the first case; the others follow")
)

// casesPerControlPlane limits the memory used by the pods of finished cases. A restart is cheaper than deleting them.
const casesPerControlPlane = 500

func TestForecastAgreesWithScheduler(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a control plane")
	}
	var mu sync.Mutex
	tally := tally{causes: map[forecast.Cause]int{}}
	for first := 0; first < *cases; first += casesPerControlPlane {
		scenarios := make([]scenario.Scenario, min(casesPerControlPlane, *cases-first))
		for i := range scenarios {
			scenarios[i] = scenario.New(*seed + uint64(first+i))
		}
		t.Run("from "+scenarios[0].Name, func(t *testing.T) {
			err := newHarness(t).run(t.Context(), scenarios, func(s scenario.Scenario, o outcome) {
				p := predict(s)
				// A certain forecast must never be wrong, in either direction.
				if !p.uncertain && p.fits != (len(o.pending) == 0) {
					t.Errorf("%s: the forecast said %+v\nThe scheduler left Pending: %q", s.Name, p.results, o.pending)
				}
				if !slices.Equal(p.onNewNodes, o.onNewNodes) {
					t.Errorf("%s: the new nodes got the pods %q, but the forecast said %q", s.Name, o.onNewNodes, p.onNewNodes)
				}
				mu.Lock()
				defer mu.Unlock()
				tally.add(s, p, o)
			})
			if err != nil {
				t.Error(err)
			}
		})
		t.Log(tally)
	}

	placed := tally.fits.placed + tally.blocked.placed + tally.mayFit.placed + tally.mayBlock.placed
	if *cases < batchSize {
		// There are too few cases for percentages, as when a single case is run again.
		return
	}
	if placed < *cases/4 || placed > *cases*3/4 {
		t.Errorf("the scheduler placed all pods in %d of %d cases, which is not a fair mix", placed, *cases)
	}
	if wrong := tally.blocked.placed + tally.mayBlock.placed; wrong*100 >= placed {
		t.Errorf("%d of the %d cases that fit were blocked, want under 1%%", wrong, placed)
	}
}

// The share of uncertain cases needs no scheduler, so even a short run measures it on at least 1,000 cases.
func TestFewCasesAreUncertain(t *testing.T) {
	total, uncertain := max(*cases, 1000), 0
	for i := range total {
		if predict(scenario.New(*seed + uint64(i))).uncertain {
			uncertain++
		}
	}
	t.Logf("%d of %d cases are uncertain", uncertain, total)
	if uncertain*20 >= total {
		t.Error("want under 5%")
	}
}

type prediction struct {
	fits, uncertain bool
	results         []forecast.Result
	onNewNodes      []string
}

func predict(s scenario.Scenario) prediction {
	sim, p := forecast.New(s.Snapshot()), prediction{fits: true}
	for _, n := range s.NewNodes {
		sim.AddNode(forecast.NewNode{Node: n.Node, TemplateNode: n.TemplateNode})
		p.onNewNodes = append(p.onNewNodes, phrase.Names(sim.Snapshot().PodsOn(n.Node.Name))...)
	}
	slices.Sort(p.onNewNodes)
	add := func(results []forecast.Result) {
		for _, r := range results {
			p.results, p.fits, p.uncertain = append(p.results, r), p.fits && r.Placed == r.Pods, p.uncertain || r.Uncertain
		}
	}
	if s.DaemonSetUpdate != nil {
		w, _ := cluster.AsWorkload(s.DaemonSetUpdate)
		add(sim.Roll(w))
	}
	for _, step := range s.Steps {
		switch {
		case !p.fits:
		case step.Evict:
			add(sim.Evict(step.Running()...))
		default:
			add(sim.Roll(step.Workloads()...))
		}
	}
	// One workload that is certain not to fit makes the whole case certain.
	if slices.ContainsFunc(p.results, func(r forecast.Result) bool { return r.Placed < r.Pods && !r.Uncertain }) {
		p.uncertain = false
	}
	return p
}

// tally counts cases by what the forecast said, and by what the scheduler then did.
type tally struct {
	fits, blocked, mayFit, mayBlock row
	// causes counts the cases in which the forecast reported each Cause.
	causes map[forecast.Cause]int
	// These count the cases with new nodes, the pods that those nodes got on joining, and the cases that update a DaemonSet.
	withNewNodes, onNewNodes, daemonSetUpdates int
}

type row struct{ placed, pending int }

func (t *tally) add(s scenario.Scenario, p prediction, o outcome) {
	t.withNewNodes += min(1, len(s.NewNodes))
	t.onNewNodes += len(o.onNewNodes)
	if s.DaemonSetUpdate != nil {
		t.daemonSetUpdates++
	}
	r := &t.blocked
	switch {
	case p.fits && p.uncertain:
		r = &t.mayFit
	case p.fits:
		r = &t.fits
	case p.uncertain:
		r = &t.mayBlock
	}
	if len(o.pending) == 0 {
		r.placed++
	} else {
		r.pending++
	}
	given := map[forecast.Cause]bool{}
	for _, result := range p.results {
		for _, reason := range result.Reasons {
			given[reason.Cause] = true
		}
	}
	for cause := range given {
		t.causes[cause]++
	}
}

func (t tally) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "\n%-20s %10s %12s\n", "Forecast", "All placed", "Some Pending")
	line := func(name string, r row) { fmt.Fprintf(&b, "%-20s %10d %12d\n", name, r.placed, r.pending) }
	line("fits", t.fits)
	line("blocked", t.blocked)
	line("uncertain, can fit", t.mayFit)
	line("uncertain, blocked", t.mayBlock)
	fmt.Fprintf(&b, "%d cases have new nodes, which got %d static and DaemonSet pods. %d update a DaemonSet.\n",
		t.withNewNodes, t.onNewNodes, t.daemonSetUpdates)
	fmt.Fprintf(&b, "Causes: %v", t.causes)
	return b.String()
}
