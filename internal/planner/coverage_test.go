package planner_test

import (
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/cluster/clustertest"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
)

// wantBlockersAccountedFor plans again with one kind, namespace or object hidden. A blocked plan may then be Ready only if
// it lists the rule of each blocker as not checked.
func wantBlockersAccountedFor(t *testing.T, s *cluster.Snapshot, whole *plan.Plan, makePlan planFunc) {
	t.Helper()
	var blocking []finding.Finding
	for _, f := range whole.Blockers() {
		blocking = append(blocking, f.Finding)
	}
	if len(blocking) == 0 {
		return
	}
	for what, partial := range clustertest.PartialViews(s, kinds, blocking, 1) {
		p, err := makePlan(partial)
		if err != nil || p.Blocked() {
			continue
		}
		for _, f := range blocking {
			if !clustertest.StillReported(f, nil, p.Unchecked) {
				t.Errorf("without %s: the plan is Ready, and %s is not listed as unchecked", what, f.Rule)
			}
		}
	}
}
