package placement

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

const restoreSummary = "restore its placement"

// UndoEntries returns the entries of an instance's undo record that were written for the instance.
func UndoEntries(d *draft.Draft, in component.Instance) []edit.Entry {
	return d.UndoRecord(in.Object).EntriesWhere(draft.OwnedBy(in.Name))
}

// Restore adds the step that restores an instance's original placement, and forecasts the rollout. It returns false if the
// instance's configuration cannot be edited.
func Restore(ph *draft.Phase, evictor *disruption.Evictor, in component.Instance) bool {
	in.Object = draft.Latest(ph.Draft, in.Object)
	move, err := writeOriginal(ph, in)
	if reportUneditable(ph, in, err) {
		return false
	}
	rollouts := move.Rollouts(ph.Cluster, draft.Latest(ph.Draft, in.Object))
	if in.Agent {
		for _, r := range rollouts {
			ph.Sim.Update(r.Wanted.Object)
		}
		return true
	}
	MarkAffected(ph.Draft, in)
	onAnyNode := func(cluster.Ref, string) bool { return true }
	PlanRollouts(ph, evictor, in, rollouts, onAnyNode)
	if ph.HasSteps() && in.Disruption.LoadBalancer != nil && len(rollouts) > 0 && move.ChangesSelector() {
		spec := &rollouts[0].Wanted.Template.Spec
		routerNodes := ph.Predicted().NodesWhere(func(n *corev1.Node) bool {
			return cluster.Selects(spec, n) && len(cluster.Untolerated(n.Spec.Taints, spec.Tolerations)) == 0
		})
		reportBackends(ph, in, routerNodes)
	}
	return true
}

// writeOriginal adds the step that restores an instance's original placement, and returns that change as a Move.
func writeOriginal(ph *draft.Phase, in component.Instance) (component.Move, error) {
	if in.ConfigError != "" {
		return component.Move{}, errors.New(in.ConfigError)
	}
	entries, err := restorableEntries(ph.Draft, in)
	if err != nil {
		return component.Move{}, err
	}
	result, err := edit.Undo(in.Object, entries)
	if err != nil {
		return component.Move{}, err
	}
	ph.Write(in.Kind, in.Object, result, restoreSummary)
	return in.MoveBack(draft.Latest(ph.Draft, in.Object))
}

// restorableEntries returns the entries of an instance's undo record that are safe to restore.
func restorableEntries(d *draft.Draft, in component.Instance) ([]edit.Entry, error) {
	entries := withoutObsolete(d, in, UndoEntries(d, in))
	overwritten, err := edit.Overwritten(in.Object, entries)
	if err != nil {
		return nil, err
	}
	d.NoteOverwritten(in.Object, overwritten)
	placements, err := in.Placements()
	if err != nil {
		return nil, err
	}
	for i, field := range in.PlacementFields {
		// A selector that someone has edited is not restored. If it still selects infra nodes, the pods need the toleration.
		if placements[i].PinnedToInfra() && hasEntry(overwritten, field.Selector) {
			entries = lists.Filter(entries, func(e edit.Entry) bool { return !e.Equal(field.Tolerations) })
			d.Note("%s: %s is not restored either, because the node selector still selects the infra nodes.", in.Ref(), field.Tolerations)
		}
	}
	return entries, nil
}

func hasEntry(entries []edit.Entry, field edit.Field) bool {
	return slices.ContainsFunc(entries, func(e edit.Entry) bool { return e.Equal(field) })
}

// withoutObsolete drops the entries that would restore a section of the monitoring config which this version has removed.
func withoutObsolete(d *draft.Draft, in component.Instance, entries []edit.Entry) []edit.Entry {
	for _, stack := range component.MonitoringStacks(d.Cluster) {
		if stack.Instance != in.Name {
			continue
		}
		for _, key := range monitoringconfig.ObsoleteKeys(stack.Scope, d.Cluster.Version()) {
			inSection := func(e edit.Entry) bool { return len(e.Inner) > 0 && strings.EqualFold(e.Inner[0], key) }
			isWholeSection := func(e edit.Entry) bool { return inSection(e) && len(e.Inner) == 1 }
			if slices.ContainsFunc(entries, isWholeSection) {
				entries = slices.DeleteFunc(entries, inSection)
				d.Note("%s does not get its %s section back, because this version no longer has that component.", in.Ref(), key)
			}
		}
	}
	return entries
}

// RollbackSteps returns the step that undoes what an earlier run wrote to an instance.
func RollbackSteps(ph *draft.Phase, in component.Instance) []plan.Step {
	record, _ := edit.RecordOf(in.Object) // Place has reported a damaged record.
	result, err := edit.Undo(in.Object, record.EntriesWhere(draft.OwnedBy(in.Name)))
	if ph.Failed(err) || len(result.Changed) == 0 {
		return nil
	}
	step := ph.NewStep(plan.Patch, in.Kind, in.Object, restoreSummary)
	step.Before, step.After = result.Before, result.After
	step.Body, err = result.Patch()
	ph.Failed(err)
	return []plan.Step{step}
}
