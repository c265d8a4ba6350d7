package placement

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// summarize returns the summary of the step that makes a move.
func summarize(move component.Move, changed []edit.Change) string {
	clauses := placementClauses(move)
	if fields := move.ChangedFields(); len(fields) > 0 && len(fields) < len(move.PlacementFields) {
		var names []string
		for _, field := range fields {
			names = lists.AppendUnique(names, field.Name())
		}
		clauses[0] = "for " + phrase.List(names) + ", " + clauses[0]
	}
	return strings.Join(append(clauses, otherClauses(move, changed)...), "; ")
}

// placementClauses describes how a move changes the node selector and the tolerations.
func placementClauses(move component.Move) []string {
	var clauses []string
	if move.ChangesSelector() {
		kept, dropped := move.SelectorTerms()
		clause := "select " + selectorText(move.Target.Selector)
		if len(dropped) > 0 {
			clause += " in place of " + phrase.List(lists.Map(dropped, component.Term.String))
		}
		clauses = append(clauses, clause)
		if len(kept) > 0 {
			clauses = append(clauses, "keep "+phrase.List(lists.Map(kept, component.Term.String)))
		}
	}
	sameTolerations := func(a, b component.Placement) bool { return equality.Semantic.DeepEqual(a.Tolerations, b.Tolerations) }
	if !slices.EqualFunc(move.From, move.To, sameTolerations) {
		var taintKeys []string
		for _, t := range move.Target.Taints {
			taintKeys = lists.AppendUnique(taintKeys, t.Key)
		}
		clauses = append(clauses, "tolerate "+phrase.List(taintKeys))
	}
	return clauses
}

// otherClauses describes the changes of a move to the replicas, the topology spread and obsolete settings.
func otherClauses(move component.Move, changed []edit.Change) []string {
	var clauses, removed []string
	for _, c := range changed {
		path := slices.Concat(c.Field.Path, c.Field.Inner)
		name := path[len(path)-1]
		switch {
		case c.Field.Equal(component.ReplicasField) && move.Target.Replicas != nil:
			clauses = append(clauses, "run "+phrase.Count(int(*move.Target.Replicas), "replica"))
		case c.Field.Equal(component.ReplicasField):
			clauses = append(clauses, "restore its replicas")
		case c.Value == nil:
			removed = append(removed, name)
		case name == "topologySpreadConstraints":
			clauses = append(clauses, "keep its topology spread")
		}
	}
	if len(removed) > 0 {
		clauses = append(clauses, "remove the obsolete "+phrase.List(removed))
	}
	return clauses
}

// selectorText lists the terms of a node selector, without the "=" of an empty value.
func selectorText(selector labels.Set) string {
	terms := strings.Split(selector.String(), ",")
	for i, term := range terms {
		terms[i] = strings.TrimSuffix(term, "=")
	}
	return phrase.List(terms)
}
