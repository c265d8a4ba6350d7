// Package placement plans the change to one component instance: the write to its node selector and tolerations, or the
// restoring of them, and the rollout that its operator then makes.
package placement

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
)

// Place adds the step that configures an instance for a target, and returns the rollouts that its operator will make.
// It returns false if the instance's configuration cannot be edited.
func Place(ph *draft.Phase, in component.Instance, target component.Target) ([]component.Rollout, bool) {
	if !ph.Optional {
		MarkAffected(ph.Draft, in)
	}
	in.Object = draft.Latest(ph.Draft, in.Object)
	rollouts, err := place(ph, in, target)
	return rollouts, !reportUneditable(ph, in, err)
}

func place(ph *draft.Phase, in component.Instance, target component.Target) ([]component.Rollout, error) {
	if in.ConfigError != "" {
		return nil, errors.New(in.ConfigError)
	}
	move, err := in.MoveTo(target)
	if err != nil {
		return nil, err
	}
	result, err := edit.Apply(in.Object, in.Name, move.Changes())
	if err != nil {
		return nil, err
	}
	checkDroppedTerms(ph, move)
	checkUnseenData(ph, move)
	checkDisksTaken(ph, move)
	if in.Absent && len(result.Changed) > 0 {
		ph.Create(in.Kind, result.After, summarize(move, result.Changed))
	} else {
		ph.Write(in.Kind, in.Object, result, summarize(move, result.Changed))
	}
	return move.Rollouts(ph.Cluster, draft.Latest(ph.Draft, in.Object)), nil
}

// MarkAffected adds an instance and its workloads to d.Affected, so that even their existing errors block the plan.
func MarkAffected(d *draft.Draft, in component.Instance) {
	d.Affected.Insert(in.Ref())
	for _, w := range in.Workloads(d.Cluster) {
		d.Affected.Insert(w.Ref())
	}
}

// reportUneditable blocks the plan, and returns true, if editing an instance's configuration gave an error.
func reportUneditable(ph *draft.Phase, in component.Instance, err error) bool {
	if err == nil {
		return false
	}
	violatedRule := rule.UnsupportedCluster
	if in.Component() == "monitoring" {
		violatedRule = audit.MonitoringConfigInvalid
	}
	ph.Report(violatedRule.On(in.Ref(),
		"The object is left unchanged, because it cannot be edited safely: "+phrase.EndSentence(err.Error()),
		finding.Advice("Correct it first:").Then(editCommand(in))))
	return true
}

func editCommand(in component.Instance) finding.Fix { return finding.OC("edit", in.Ref()) }

// summarize returns the summary of the step that makes a move.
func summarize(move component.Move, changed []edit.Change) string {
	var clauses, tolerated, removed []string
	if move.ChangesSelector() {
		kept, dropped := move.Terms()
		clause := "select " + selectorText(move.Target.Selector)
		if len(dropped) > 0 {
			clause += " in place of " + phrase.List(lists.Map(dropped, component.Term.String))
		}
		if clauses = append(clauses, clause); len(kept) > 0 {
			clauses = append(clauses, "keep "+phrase.List(lists.Map(kept, component.Term.String)))
		}
	}
	sameTolerations := func(a, b component.Placement) bool { return equality.Semantic.DeepEqual(a.Tolerations, b.Tolerations) }
	if !slices.EqualFunc(move.From, move.To, sameTolerations) {
		for _, t := range move.Target.Taints {
			tolerated = lists.AppendUnique(tolerated, t.Key)
		}
		clauses = append(clauses, "tolerate "+phrase.List(tolerated))
	}
	if fields := move.ChangedFields(); len(fields) > 0 && len(fields) < len(move.PlacementFields) {
		var names []string
		for _, field := range fields {
			names = lists.AppendUnique(names, field.Name())
		}
		clauses[0] = "for " + phrase.List(names) + ", " + clauses[0]
	}
	for _, c := range changed {
		switch path := slices.Concat(c.Field.Path, c.Field.Inner); {
		case c.Field.Equal(component.ReplicasField) && move.Target.Replicas != nil:
			clauses = append(clauses, "run "+phrase.Count(int(*move.Target.Replicas), "replica"))
		case c.Field.Equal(component.ReplicasField):
			clauses = append(clauses, "restore its replicas")
		case c.Value == nil:
			removed = append(removed, path[len(path)-1])
		case path[len(path)-1] == "topologySpreadConstraints":
			clauses = append(clauses, "keep its topology spread")
		}
	}
	if len(removed) > 0 {
		clauses = append(clauses, "remove the obsolete "+phrase.List(removed))
	}
	return strings.Join(clauses, "; ")
}

func selectorText(selector labels.Set) string {
	terms := strings.Split(selector.String(), ",")
	for i, term := range terms {
		terms[i] = strings.TrimSuffix(term, "=")
	}
	return phrase.List(terms)
}
