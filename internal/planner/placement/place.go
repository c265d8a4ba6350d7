// Package placement plans the change to one component instance: it sets or restores the node selector and tolerations, and
// forecasts the rollout that the component's operator then makes.
package placement

import (
	"errors"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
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
	rollouts, err := writePlacement(ph, in, target)
	return rollouts, !reportUneditable(ph, in, err)
}

func writePlacement(ph *draft.Phase, in component.Instance, target component.Target) ([]component.Rollout, error) {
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
	checkConfiguredData(ph, move)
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
