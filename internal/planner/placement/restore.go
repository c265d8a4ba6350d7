package placement

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/monitoringconfig"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

const restoreSummary = "restore its placement"

// Entries returns the entries of an instance's undo record that were written for the instance.
func Entries(d *draft.Draft, in component.Instance) []edit.Entry {
	return d.UndoRecord(in.Object).Of(draft.OwnedBy(in.Name))
}

// Restore adds the step that restores an instance's original placement, and forecasts the rollout. It returns false if the
// instance's configuration cannot be edited.
func Restore(ph *draft.Phase, evictor *disruption.Evictor, in component.Instance) bool {
	in.Object = draft.Latest(ph.Draft, in.Object)
	move, err := restore(ph, in)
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
	Roll(ph, evictor, in, rollouts, func(cluster.Ref, string) bool { return true })
	if ph.HasSteps() && in.Disruption.LoadBalancer != nil && len(rollouts) > 0 && move.ChangesSelector() {
		spec := &rollouts[0].Wanted.Template.Spec
		reportBackends(ph, in, ph.Predicted().NodesWhere(func(n *corev1.Node) bool {
			return cluster.Selects(spec, n) && len(cluster.Untolerated(n.Spec.Taints, spec.Tolerations)) == 0
		}))
	}
	return true
}

func restore(ph *draft.Phase, in component.Instance) (component.Move, error) {
	if in.ConfigError != "" {
		return component.Move{}, errors.New(in.ConfigError)
	}
	entries, err := restorable(ph.Draft, in)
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

// restorable returns those of an instance's entries that are safe to restore.
func restorable(d *draft.Draft, in component.Instance) ([]edit.Entry, error) {
	entries := withoutObsolete(d, in, Entries(d, in))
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
			d.Note("%s: %s stays too, because the node selector still selects the infra nodes.", in.Ref(), field.Tolerations)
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
		for _, key := range monitoringconfig.Obsolete(stack.Scope, d.Cluster.Version()) {
			inSection := func(e edit.Entry) bool { return len(e.Inner) > 0 && strings.EqualFold(e.Inner[0], key) }
			if slices.ContainsFunc(entries, func(e edit.Entry) bool { return inSection(e) && len(e.Inner) == 1 }) {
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
	result, err := edit.Undo(in.Object, record.Of(draft.OwnedBy(in.Name)))
	if ph.Failed(err) || len(result.Changed) == 0 {
		return nil
	}
	step := ph.NewStep(plan.Patch, in.Kind, in.Object, restoreSummary)
	step.Before, step.After = result.Before, result.After
	step.Body, err = result.Patch()
	ph.Failed(err)
	return []plan.Step{step}
}

// CheckPinnedWithoutRecord warns if a revert leaves an instance on the infra nodes, because its undo record has no entry
// for a node selector that selects them.
func CheckPinnedWithoutRecord(d *draft.Draft, evictor *disruption.Evictor, in component.Instance) {
	if in.WhyIncomplete != "" || in.ConfigError != "" || in.Agent {
		return
	}
	placements, err := in.Placements()
	if err != nil {
		return
	}
	var selectors []edit.Field
	var workloads []cluster.Ref
	canPatch := true
	for i, field := range in.PlacementFields {
		if !placements[i].PinnedToInfra() || hasEntry(Entries(d, in), field.Selector) {
			continue
		}
		selectors, workloads = append(selectors, field.Selector), append(workloads, field.Workloads...)
		// A patch can only remove a whole selector. A patch of embedded YAML would print all of it, credentials included.
		keys := sets.KeySet(placements[i].Selector)
		onlyInfra := keys.Len() > 0 && sets.New(cluster.InfraRole, cluster.LegacyRole, v1alpha1.PoolLabel).IsSuperset(keys)
		canPatch = canPatch && onlyInfra && len(field.Selector.Inner) == 0
	}
	if len(selectors) == 0 {
		return
	}
	fix := unpinFix(in, selectors, canPatch)
	for _, ref := range workloads {
		evictor.StillPinned[ref] = disruption.PinnedComponent{Name: in.Name, Fix: fix}
	}
	d.Checks().Report(rule.PinnedWithoutRecord.On(in.Ref(),
		fmt.Sprintf("The revert leaves %s pinned to the infra nodes, because no undo record says where it ran before.", in.Name), fix))
}

// unpinFix returns the edit that removes the infra labels from an instance's node selectors.
func unpinFix(in component.Instance, selectors []edit.Field, canPatch bool) finding.Fix {
	var changes []edit.Change
	var names []string
	for _, field := range selectors {
		changes = append(changes, edit.Change{Field: field, Unrecorded: true})
		names = lists.AppendUnique(names, cmp.Or(strings.Join(field.Inner, "."), field.String()))
	}
	if result, err := edit.Apply(in.Object, "", changes); err == nil && canPatch {
		if body, err := result.Patch(); err == nil {
			text, _ := json.Marshal(body) // The body was made from JSON.
			return finding.Resolve("Unpin the component by removing its node selector.", finding.OC("patch", in.Ref(), "--type=merge", "-p", string(text)))
		}
	}
	return finding.Advicef("To unpin it, take the infra labels out of %s:", phrase.List(names)).Then(editCommand(in))
}
