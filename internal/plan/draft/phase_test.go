package draft

import (
	"slices"
	"testing"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestWorkloadThatMovesTwiceIsShownAtItsWorst(t *testing.T) {
	fits, uncertain := forecast.Result{Pods: 3, Placed: 3}, forecast.Result{Pods: 1, Placed: 1, Uncertain: true}
	pending := forecast.Result{Pods: 2, Placed: 1}
	for name, c := range map[string]struct{ first, second, want forecast.Result }{
		"uncertain, then fits":    {uncertain, fits, uncertain},
		"fits, then uncertain":    {fits, uncertain, uncertain},
		"uncertain, then Pending": {uncertain, pending, pending},
		"Pending, then uncertain": {pending, uncertain, pending},
	} {
		ph := &Phase{Draft: &Draft{Plan: &plan.Plan{}}}
		ph.AddForecast(c.first)
		ph.AddForecast(c.second)
		if got := ph.Plan.Forecast; len(got) != 1 || got[0].Pods != c.want.Pods || got[0].Uncertain != c.want.Uncertain {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
		if !slices.ContainsFunc(ph.Findings, func(f finding.Finding) bool { return f.Severity == finding.Warning }) {
			t.Errorf("%s: there is no warning", name)
		}
	}
}
