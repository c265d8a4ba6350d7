package approval

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner"
)

// CheckOperator returns a finding if an operator that enforces the cluster's InfraLayout would undo a part of a plan.
func CheckOperator(p *plan.Plan) (f finding.Finding, undoes bool) {
	layout := planner.EnforcedLayout(p.Before)
	if layout == nil || layout.Spec.Paused || len(p.Steps()) == 0 {
		return f, false
	}
	// Leave out the Nodes that the plan only predicts. They have no Machines, so the operator's plan would treat them as adopted.
	predicted := lists.Filter(p.After.Objects(cluster.Nodes), func(n cluster.Object) bool { return p.Before.Node(n.GetName()) == nil })
	after := p.After.Without(lists.Map(predicted, cluster.RefOf)...)
	operatorPlan, err := planner.Make(after, planner.Options{Layout: &layout.Spec})
	if err != nil {
		return f, false // The operator does nothing with a layout that it cannot plan.
	}
	var undone []string
	for _, step := range p.Steps() {
		if slices.ContainsFunc(operatorPlan.Steps(), func(operatorStep plan.Step) bool { return overwrites(operatorStep, step) }) {
			undone = lists.AppendUnique(undone, step.Object.String())
		}
	}
	ref := cluster.InfraLayouts.Ref("", layout.Name)
	message := fmt.Sprintf("The operator enforces this InfraLayout, and would undo the change to %s.", phrase.ShortList(undone))
	editLayout := finding.Advice("Make the change in the InfraLayout, and let the operator carry it out:").Then(finding.OC("edit", ref))
	pauseOperator := finding.Advice("Pause the operator, and update the InfraLayout before you resume it:").
		Then(finding.OC("patch", ref, "--type=merge", "-p", `{"spec":{"paused":true}}`))
	return rule.OperatorWouldUndo.On(ref, message, editLayout.Or(pauseOperator)), len(undone) > 0
}

// overwrites reports whether a later step changes something that an earlier step wrote.
func overwrites(later, earlier plan.Step) bool {
	switch {
	case !sameObject(later.Object, earlier.Object), later.Action == plan.Evict:
		return false
	case later.Action != plan.Patch:
		return later.Action != earlier.Action
	}
	first := changesOf(earlier).withoutOurAnnotations()
	second := changesOf(later).withoutOurAnnotations()
	changedPaths := func(c Changes) sets.Set[string] { return sets.KeySet(c.Set).Insert(c.Unset...) }
	return shareItem(first.Add, second.Remove) || shareItem(first.Remove, second.Add) ||
		changedPaths(first).Intersection(changedPaths(second)).Len() > 0
}

// shareItem reports whether two maps from paths to list items have the same item at the same path.
func shareItem(a, b map[string][]any) bool {
	for path, items := range a {
		if len(difference(items, b[path])) < len(items) {
			return true
		}
	}
	return false
}
