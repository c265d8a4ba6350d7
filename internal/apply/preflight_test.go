package apply

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestIndependentSteps(t *testing.T) {
	steps := []plan.Step{
		{Summary: "first on the node", Action: plan.Patch, Object: cluster.Nodes.Ref("", "a")},
		{Summary: "namespace", Action: plan.Create, Object: cluster.Namespaces.Ref("", "new")},
		{Summary: "in the new namespace", Action: plan.Create, Object: cluster.ConfigMaps.Ref("new", "c")},
		{Summary: "old namespace", Action: plan.Patch, Object: cluster.Namespaces.Ref("", "old")},
		{Summary: "in the old namespace", Action: plan.Create, Object: cluster.ConfigMaps.Ref("old", "c")},
		{Summary: "second on the node", Action: plan.Patch, Object: cluster.Nodes.Ref("", "a")},
	}
	var got []string
	for _, step := range independentSteps(steps) {
		got = append(got, step.Summary)
	}
	if diff := cmp.Diff([]string{"first on the node", "namespace", "old namespace", "in the old namespace"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
