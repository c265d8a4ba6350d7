package approval

import (
	"maps"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

func TestWhichMachinesMayBeRemoved(t *testing.T) {
	s := sample(t)
	machine := s.MachineOf(s.Node(spare[0]))
	ref, set := cluster.RefOf(machine), cluster.MachineSetName(machine)
	s = changed(s, ref, func(m *machinev1.Machine) { m.Spec.Labels = map[string]string{cluster.InfraRole: ""} })
	scale := func(replicas float64, summary string) []Write {
		return []Write{{Action: plan.Patch, Object: cluster.MachineSets.Ref(ref.Namespace, set), Summary: summary, Changes: Changes{Set: map[string]any{"spec.replicas": replicas}}}}
	}
	had := func(names ...string) map[string][]string { return map[string][]string{set: names} }
	for _, tc := range []struct {
		name    string
		scope   Scope
		allowed bool
	}{
		{"listed", Scope{Removes: []plan.Removal{{Object: ref}}}, true},
		{"none listed", Scope{}, false},
		{"another listed", Scope{Removes: []plan.Removal{{Object: cluster.Machines.Ref(ref.Namespace, "other")}}, Writes: scale(1, ""), Machines: had("other", ref.Name)}, false},
		{"made by the plan's scale-up", Scope{Writes: scale(2, ""), Machines: had("other")}, true},
		{"added by someone to a MachineSet that the plan shrinks", Scope{Writes: scale(0, ""), Machines: had("other")}, false},
		{"named by a file without removes", Scope{Writes: scale(0, "remove machine "+ref.Name), Machines: had(ref.Name)}, true},
		{"not named by a file without removes", Scope{Writes: scale(1, "remove machine other"), Machines: had("other", ref.Name)}, false},
	} {
		if violations := tc.scope.Violations(&plan.Plan{Before: s, Removes: []plan.Removal{{Object: ref}}}); (len(violations) == 0) != tc.allowed {
			t.Errorf("%s: got %q, want it allowed: %t", tc.name, violations, tc.allowed)
		}
	}
}

func TestOurAnnotationsAreApprovedWithTheObjectThatThePlanCreates(t *testing.T) {
	annotated := func(key string) map[string]any {
		return map[string]any{"metadata": map[string]any{"annotations": map[string]any{key: "x"}}}
	}
	manifest := map[string]any{"spec": map[string]any{"replicas": 1}}
	created, other := cluster.MachineSets.Ref("ns", "new"), cluster.MachineSets.Ref("ns", "old")
	scope := ScopeOfShown(&plan.Plan{Before: sample(t), Phases: []plan.Phase{{Steps: []plan.Step{{Action: plan.Create, Object: created, Body: manifest}}}}})
	marked := annotated("infranodes.dev/any")
	maps.Copy(marked, manifest)
	for _, tc := range []struct {
		step    plan.Step
		refusal string
	}{
		{plan.Step{Action: plan.Create, Object: created, Body: marked}, ""},
		{plan.Step{Action: plan.Patch, Object: created, Body: annotated("infranodes.dev/any")}, ""},
		{plan.Step{Action: plan.Patch, Object: created, Body: annotated("example.com/any")}, "example.com/any"},
		{plan.Step{Action: plan.Patch, Object: other, Body: annotated("infranodes.dev/any")}, "infranodes.dev/any"},
	} {
		if got := scope.whyNotAllowed(tc.step); (got == "") != (tc.refusal == "") || !strings.Contains(got, tc.refusal) {
			t.Errorf("%s %s: got %q, want %q", tc.step.Action, tc.step.Object, got, tc.refusal)
		}
	}
}
