package planner

import (
	"fmt"
	"slices"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
)

var selectorTermDropped = finding.Rule{
	Name: "selector-term-dropped", Severity: finding.Warning,
	Summary: "A move takes a term of the owner's out of a component's node selector.",
	Explanation: "A term that chose the component's old nodes, such as a zone, a rack or a label of your own, would keep it off " +
		"some or all of the pool, so the move removes it. If the component depends on what the term stands for, add it " +
		"again after the move: a selector that confines a component to the pool is left alone. Terms for the architecture and the operating system always stay.",
}

// checkDroppedTerms warns of the selector terms that a move removes, apart from the usual roles that every move replaces.
func (m *maker) checkDroppedTerms(move component.Move) {
	_, dropped := move.Terms()
	dropped = slices.DeleteFunc(dropped, func(t component.Term) bool {
		return slices.Contains([]string{cluster.WorkerRole, cluster.MasterRole, cluster.ControlPlaneRole, v1alpha1.PoolLabel}, t.Key)
	})
	lost := termStrings(dropped)
	if slices.ContainsFunc(move.From, func(p component.Placement) bool { return p.UnsupportedSelector }) {
		lost = append(lost, "the matchExpressions that its operator refuses")
	}
	if len(lost) > 0 {
		m.raise(selectorTermDropped.On(move.Ref(), fmt.Sprintf("Its node selector loses %s, so its pods may run on any node that matches %s.", phrase.List(lost), selectorText(move.Target.Selector)), finding.Advice(

			fmt.Sprintf("If it depends on that, add the term to its selector after the move, or leave it alone with `components: {%s: {manage: false}}`.", move.Name))))
	}
}

func termsText(terms []component.Term) string { return phrase.List(termStrings(terms)) }

func termStrings(terms []component.Term) []string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = t.String()
	}
	return texts
}
