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
	// The nodes that the plan predicts have no Machines, so the next plan would take them for adopted nodes.
	predicted := lists.Filter(p.After.Objects(cluster.Nodes), func(n cluster.Object) bool { return p.Before.Node(n.GetName()) == nil })
	next, err := planner.Make(p.After.Without(lists.Map(predicted, cluster.RefOf)...), planner.Options{Layout: &layout.Spec})
	if err != nil {
		return f, false // The operator does nothing with a layout that it cannot plan.
	}
	var undone []string
	for _, ours := range p.Steps() {
		if slices.ContainsFunc(next.Steps(), func(theirs plan.Step) bool { return overwrites(theirs, ours) }) {
			undone = lists.AppendUnique(undone, ours.Object.String())
		}
	}
	ref := cluster.InfraLayouts.Ref("", layout.Name)
	return rule.OperatorWouldUndo.On(ref,
		fmt.Sprintf("The operator enforces this InfraLayout, and would undo the change to %s.", phrase.ShortList(undone)),
		finding.Advice("Make the change in the InfraLayout, and let the operator carry it out:").Then(finding.OC("edit", ref)).
			Or(finding.Advice("Pause the operator, and update the InfraLayout before you resume it:").
				Then(finding.OC("patch", ref, "--type=merge", "-p", `{"spec":{"paused":true}}`)))), len(undone) > 0
}

// overwrites reports whether a later step changes something that an earlier step wrote.
func overwrites(later, earlier plan.Step) bool {
	switch {
	case !sameObject(later.Object, earlier.Object), later.Action == plan.Evict:
		return false
	case later.Action != plan.Patch:
		return later.Action != earlier.Action
	}
	wrote, writes := changesOf(earlier).withoutOurAnnotations(), changesOf(later).withoutOurAnnotations()
	values := func(c Changes) sets.Set[string] { return sets.KeySet(c.Set).Insert(c.Unset...) }
	for path, items := range wrote.Add {
		if len(difference(items, writes.Remove[path])) < len(items) {
			return true
		}
	}
	for path, items := range wrote.Remove {
		if len(difference(items, writes.Add[path])) < len(items) {
			return true
		}
	}
	return values(wrote).Intersection(values(writes)).Len() > 0
}
