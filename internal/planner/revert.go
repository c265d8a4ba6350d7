package planner

import (
	"errors"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
	"github.com/infranodes/oc-infra/internal/planner/placement"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// RevertOptions are what Revert plans for.
type RevertOptions struct {
	// All also undoes the nodes, the pools and the agents.
	All bool
	// Only, if set, names the components or instances to restore.
	Only []string
	// Force restores one component even if some of its pods cannot be scheduled.
	Force  bool
	Accept []string
	// ForGit plans for the files of `render --revert`, so the instances that were synced from Git do not block the plan.
	ForGit bool
}

func (o RevertOptions) check() error {
	switch {
	case o.All && len(o.Only) > 0:
		return errors.New("--all undoes everything, so it cannot go with --only")
	case o.Force && len(o.Only) != 1:
		return errors.New("--force is for one component in an emergency; name it with --only")
	}
	return checkAccepted(o.Accept)
}

// Revert plans to restore the values in the cluster's undo records. The records are removed last, so that a run which is
// interrupted can still tell what it was waiting for.
func Revert(s *cluster.Snapshot, o RevertOptions) (*plan.Plan, error) {
	if err := errors.Join(o.check(), checkReadAccess(s)); err != nil {
		return nil, err
	}
	recorded, layoutErr := pool.Recorded(s)
	spec := ptr.Deref(recorded, pool.Record{}).Layout
	var assumed []string
	if o.ForGit {
		var err error
		s, assumed, err = withAssumedRecords(s, spec)
		if err != nil {
			return nil, err
		}
		o.Accept = append(slices.Clone(o.Accept), rule.GitOpsOwned.Name)
	}
	d, instances := newDraft(s, spec)
	if len(assumed) > 0 {
		d.Note("The files that were synced have no undo record for %s. The infra labels and their tolerations are removed, but a "+
			"node selector that the move replaced is not restored.", phrase.List(assumed))
	}
	if err := checkOnly(o.Only, instances); err != nil {
		return nil, errors.Join(err, layoutErr)
	}
	evictor := disruption.NewEvictor(d, instances)
	nodeProvider := newProvider(d, evictor)
	// Agents are restored only on request, because they need their tolerations for as long as there are taints.
	selected := lists.Filter(instances, func(in component.Instance) bool {
		return isSelected(o.Only, in) && (!in.Agent || o.All || len(o.Only) > 0)
	})
	if !checkRecords(d, instances, selected, o, layoutErr) {
		return finish(d, nodeProvider, d.Cluster, o.Accept)
	}
	reportRendered(d, selected)
	components, agents := instancesWithEntries(d, evictor, selected)
	if o.All {
		released := findReleased(d, nodeProvider, nil)
		checkNodesReadable(d.CheckPhase(), released)
		checkComponentsReadable(d.CheckPhase(), selected, o, released)
		components = revertAll(d, nodeProvider, evictor, released, components, agents)
	} else {
		checkComponentsReadable(d.CheckPhase(), selected, o, provider.Released{})
		components = restoreEach(d, plan.StageComponents, evictor, components)
		agents = restoreEach(d, plan.StageAgents, evictor, agents)
		removeComponentRecords(d, plan.RemoveComponentRecords, slices.Concat(components, agents))
	}
	// An operator in Enforce mode would redo what the revert undoes, so the first phase switches it to Observe.
	if EnforcedLayout(d.Cluster) != nil && slices.ContainsFunc(d.Phases, (*draft.Phase).HasSteps) {
		d.CheckPhase().Patch(cluster.InfraLayouts, d.Cluster.Get(layoutRef), "", "",
			edit.Change{Field: edit.At("spec", "mode"), Value: "Observe", Unrecorded: true})
	}

	after := d.Predicted()
	evictor.CheckSelectors(d, after)
	listUnchecked(d, evictor, components)
	checkUpgradeAndConfigPools(d)
	p, err := finish(d, nodeProvider, after, o.Accept)
	if err == nil && o.Force {
		allowUnschedulablePods(p)
	}
	return p, err
}

// instancesWithEntries returns the selected instances that have undo entries to restore. It warns of each instance that stays
// on the infra nodes because it has none.
func instancesWithEntries(d *draft.Draft, evictor *disruption.Evictor, selected []component.Instance) (components, agents []component.Instance) {
	for _, in := range selected {
		placement.CheckPinnedWithoutRecord(d, evictor, in)
		if in.WhyIncomplete != "" || !d.HasEntries(in.Object, in.Name) {
			continue
		}
		if in.Agent {
			agents = append(agents, in)
		} else {
			components = append(components, in)
		}
	}
	return components, agents
}

// revertAll plans the phases of `revert --all`. It returns the components that it restores, other than the custom ones.
func revertAll(d *draft.Draft, nodeProvider provider.Provider, evictor *disruption.Evictor, released provider.Released,
	components, agents []component.Instance,
) []component.Instance {
	restoreReplacedNodes(d, nodeProvider)
	revertIsolation(d, nodeProvider, released)
	components = restoreEach(d, plan.StageComponents, evictor, components)

	// Custom components are finished before the nodes. Only the recorded layout defines them, and that annotation may be
	// deleted with the last MachineSet.
	isCustom := func(in component.Instance) bool { return d.Plan.Layout.Components[in.Name].Object != nil }
	customAgents := restoreEach(d, plan.StageAgents, evictor, lists.Filter(agents, isCustom))
	removeComponentRecords(d, plan.RemoveCustomRecords, slices.Concat(lists.Filter(components, isCustom), customAgents))
	components = slices.DeleteFunc(components, isCustom)
	agents = slices.DeleteFunc(agents, isCustom)

	revertNodes(d, nodeProvider, released)
	agents = restoreEach(d, plan.StageAgents, evictor, agents)

	removeComponentRecords(d, plan.RemoveComponentRecords, slices.Concat(components, agents))
	removeIsolationRecords(d, nodeProvider)
	removeReplaceRecords(d, nodeProvider, evictor)
	removePoolRecords(d, nodeProvider, released)
	return components
}

// allowUnschedulablePods implements --force: findings on pods that have no node to run on no longer block the plan.
func allowUnschedulablePods(p *plan.Plan) {
	for i, f := range p.Findings {
		if f.Rule == audit.PlacementUnschedulable.Name || f.Rule == audit.NoWorkersLeft.Name {
			p.Findings[i].Blocks = false
		}
	}
}

// revertIsolation plans to open the pools' nodes to all pods again. This comes before the components are restored, because they
// may need those nodes.
func revertIsolation(d *draft.Draft, nodeProvider provider.Provider, released provider.Released) {
	restoreDefaultSelector(d)
	restoreReleased(d.BeginPhase(plan.StageSeal, plan.RestoreWorkerRole, ""), nodeProvider, released, isWorkerRoleEntry)
	restoreReleased(d.BeginPhase(plan.StageNodes, plan.RestoreTaints, ""), nodeProvider, released, isTaintEntry)
	nodeProvider.CancelDrains(d.BeginPhase(plan.StageNodes, plan.CancelDrains, ""), nil, released)
}

// revertNodes plans to restore the nodes' labels and to remove what oc-infra created. This comes after the components are
// restored, because until then they select those labels.
func revertNodes(d *draft.Draft, nodeProvider provider.Provider, released provider.Released) {
	restoreReleased(d.BeginPhase(plan.StageNodes, plan.RestoreLabels, ""), nodeProvider, released, isLabelEntry)
	restoreIsolation(d.BeginPhase(plan.StageNodes, plan.RestoreIsolation, ""), nodeProvider)
	nodeProvider.SyncHealthChecks(plan.StageNodes, nil)
	nodeProvider.Release(plan.StageNodes, released)
	removeConfigPool(d, plan.StageConfigPool)
}

// restoreEach plans to restore the placement of instances, and returns those that it could restore. An instance that cannot be
// restored keeps its undo record.
func restoreEach(d *draft.Draft, stage plan.Stage, evictor *disruption.Evictor, instances []component.Instance) []component.Instance {
	var restored []component.Instance
	for _, in := range instances {
		if placement.Restore(d.BeginPhase(stage, plan.PlaceComponent, in.Name), evictor, in) {
			restored = append(restored, in)
		}
	}
	return restored
}

// removeComponentRecords removes the instances' entries with one write to each object, which several instances may share.
func removeComponentRecords(d *draft.Draft, task plan.Task, instances []component.Instance) {
	ph := d.BeginPhase(plan.StageSeal, task, "")
	ownedByAny := func(e edit.Entry) bool {
		return slices.ContainsFunc(instances, func(in component.Instance) bool { return in.Name == e.Owner })
	}
	for _, sharing := range lists.GroupBy(instances, component.Instance.Ref) {
		in := sharing[0]
		ph.RemoveEntries(in.Kind, in.Object, d.UndoRecord(in.Object).EntriesWhere(ownedByAny))
	}
}

// EnforcedLayout returns the InfraLayout if its mode is Enforce and it is not being deleted, or nil.
func EnforcedLayout(s *cluster.Snapshot) *v1alpha1.InfraLayout {
	var layout v1alpha1.InfraLayout
	if edit.Convert(s.Get(layoutRef), &layout) != nil || layout.DeletionTimestamp != nil || layout.Spec.Mode != v1alpha1.ModeEnforce {
		return nil
	}
	return &layout
}

var layoutRef = cluster.InfraLayouts.Ref("", v1alpha1.Name)
