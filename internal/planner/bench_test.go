package planner_test

import (
	"testing"

	"github.com/infranodes/oc-infra/internal/planner"
)

// An apply plans again on every change, so the cost for a small cluster matters too.
func BenchmarkMake(b *testing.B) {
	s := sample(b)
	for b.Loop() {
		mustPlan(b, s, making(planner.Options{}))
	}
}
