package approval

import (
	"fmt"
	"strings"
	"testing"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestCredentialsAreApprovedWithoutTheirValues(t *testing.T) {
	create := func(size string) plan.Step {
		return plan.Step{Action: plan.Create, Object: cluster.MachineSets.Ref("a", "b"), Body: map[string]any{"spec": map[string]any{"password": "CANARY", "size": size}}}
	}
	planOf := func(step plan.Step) *plan.Plan {
		return &plan.Plan{Before: cluster.New(cluster.Origin{}), Phases: []plan.Phase{{Steps: []plan.Step{step}}}}
	}
	step := create("small")
	hiding := scopeOf(planOf(step))
	released := Scope{Writes: []Write{{Action: step.Action, Object: step.Object, Changes: changesOf(step)}}}
	if text := fmt.Sprint(hiding); strings.Contains(text, "CANARY") {
		t.Errorf("got %s", text)
	}
	for name, scope := range map[string]Scope{"hiding": hiding, "released": released} {
		if violations := scope.Violations(planOf(step)); len(violations) > 0 {
			t.Errorf("%s refuses its own plan: %q", name, violations)
		}
		if violations := fmt.Sprint(scope.Violations(planOf(create("large")))); !strings.Contains(violations, "large") || strings.Contains(violations, "CANARY") {
			t.Errorf("%s gives the violations %s", name, violations)
		}
	}
}
