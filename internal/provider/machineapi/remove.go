package machineapi

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// deleteAnnotationValue distinguishes oc-infra's delete-machine annotation from one that an administrator or the autoscaler set.
const deleteAnnotationValue = "oc-infra"

// deleteAnnotationOf returns the key of a Machine's delete-machine annotation, or "". The Machine API honours two keys.
func deleteAnnotationOf(machine *machinev1.Machine) string {
	for _, key := range []string{cluster.DeleteMachineAnnotation, "machine.openshift.io/cluster-api-delete-machine"} {
		if machine.Annotations[key] != "" {
			return key
		}
	}
	return ""
}

// ScaleDown implements provider.Provider.
func (m *Provider) ScaleDown(stage plan.Stage, p *pool.Pool, source string) {
	for _, set := range p.Sets {
		if set.Existing == nil || set.Replicas >= pool.Replicas(set.Existing) {
			continue
		}
		m.scaleTo(stage, set.Existing, set.Replicas, p, provider.ScaleDownReason(p, source))
	}
	for _, set := range p.Sets {
		startAutoscaler(m.draft, stage, set.Name, ptr.Deref(set.Bounds, pool.Bounds{}))
	}
}

// Release implements provider.Provider.
func (m *Provider) Release(stage plan.Stage, released provider.Released) {
	releaseAutoscalers(m.draft, stage, m.desiredSets, released.Created)
	for _, set := range asSets(released.Adopted) {
		if replicas := originalReplicas(m.draft, set); replicas != specReplicas(set) {
			reason := fmt.Sprintf("MachineSet %s goes back to the %s that it had before oc-infra", set.Name, phrase.Count(int(replicas), "replica"))
			m.scaleTo(stage, set, replicas, nil, reason)
		} else {
			m.draft.BeginPhase(stage, plan.WaitForScaleDown, set.Name).Wait(scaledDownGate(m.snapshot, set))
		}
	}
	if len(released.Created) > 0 {
		m.deleteCreatedSets(stage, released)
	}
}

// deleteCreatedSets plans to drain and delete the released MachineSets that oc-infra created.
func (m *Provider) deleteCreatedSets(stage plan.Stage, released provider.Released) {
	// All the nodes are cordoned first, so that no pod is evicted from one of them onto the next.
	ph := m.draft.BeginPhase(stage, plan.CordonNodes, "")
	for _, n := range m.NodesOf(released.Created...) {
		m.drainer.Cordon(ph, n)
	}
	var healthChecksToKeep []string
	for _, set := range m.Groups() {
		if !slices.Contains(released.Created, set) {
			healthChecksToKeep = append(healthChecksToKeep, pool.HealthCheckPrefix+pool.RecordedPoolName(set))
		}
	}
	deleteHealthChecks(m.draft, stage, healthChecksToKeep)
	for _, set := range asSets(released.Created) {
		poolName := pool.RecordedPoolName(set)
		reason := "the layout no longer has pool " + poolName
		if released.ByRevert {
			reason = fmt.Sprintf("the revert deletes MachineSet %s, which oc-infra created", set.Name)
		} else if slices.ContainsFunc(m.draft.Plan.Layout.Pools, func(p v1alpha1.Pool) bool { return p.Name == poolName }) {
			reason = fmt.Sprintf("pool %s of the layout no longer has MachineSet %s", poolName, set.Name)
		}
		m.scaleTo(stage, set, 0, nil, reason)
		m.draft.BeginPhase(stage, plan.DeleteMachineSet, set.Name).Delete(cluster.MachineSets, set, "once it has no machine")
	}
}

// originalReplicas returns the replicas that an adopted MachineSet is restored to. If someone has changed them since
// oc-infra did, they stay as they are.
func originalReplicas(d *draft.Draft, set *machinev1.MachineSet) int32 {
	replicas := pool.Replicas(set)
	if e, ok := d.UndoRecord(set).Find(replicasField); ok && reflect.DeepEqual(e.Applied, int64(replicas)) {
		d.Failed(edit.Convert(e.Original, &replicas))
	}
	return replicas
}

// scaleTo plans to set a MachineSet's replicas, and to drain each Machine that this removes. The pool may be nil.
func (m *Provider) scaleTo(stage plan.Stage, set *machinev1.MachineSet, replicas int32, p *pool.Pool, reason string) {
	stopAutoscaler(m.draft, stage, set.Name, "until the MachineSet is scaled down")
	ph := m.draft.BeginPhase(stage, plan.WaitForScaleDown, set.Name)
	for _, kind := range []cluster.Kind{cluster.Machines, cluster.Nodes} {
		if whyIncomplete := m.snapshot.WhyIncomplete(kind, ""); whyIncomplete != "" {
			ph.Refuse(cluster.RefOf(set), ph.AccessFix(kind.Resource),
				"The MachineSet is not scaled down, because it is not known which nodes would be removed or what they hold: %s", whyIncomplete)
			break
		}
	}
	ph.Wait(scaledDownGate(m.snapshot, set))
	machines := deletionOrder(m.snapshot, set, p)
	// Count only the Machines that exist. A replacement that is only planned is never removed.
	remainingReplicas := min(specReplicas(draft.Latest(m.draft, set)), int32(len(machines)))
	// The MachineSet is already removing the Machines that exceed its replicas, so they are skipped.
	alreadySurplus := max(0, len(machines)-int(specReplicas(set)))
	for _, machine := range machines[alreadySurplus:] {
		if remainingReplicas > replicas && !m.draft.IsDeleted(machine) {
			remainingReplicas--
			m.drainAndScaleDown(stage, machine, reason, edit.Change{Field: replicasField, Value: remainingReplicas})
		}
	}
	m.draft.BeginPhase(stage, plan.SetReplicas, set.Name).
		Patch(cluster.MachineSets, set, draft.PoolOwnerPrefix+pool.RecordedPoolName(set), "", edit.Change{Field: replicasField, Value: replicas})
}

// deletionOrder returns a MachineSet's Machines in the order in which to remove them. An annotated Machine comes first, so
// a resumed run removes the Machine that it began with. The pool may be nil.
func deletionOrder(s *cluster.Snapshot, set *machinev1.MachineSet, p *pool.Pool) []*machinev1.Machine {
	const ( // From the first to be removed to the last.
		annotated = iota
		broken
		wrongSize
		healthy
		holdsData
	)
	rank := func(machine *machinev1.Machine) int {
		switch n := s.NodeOf(machine); {
		case deleteAnnotationOf(machine) != "":
			return annotated
		case n == nil:
			return broken
		case provider.MayHoldData(s, n):
			return holdsData
		case health.IsDown(n):
			return broken
		case !hasPoolSize(p, machine.Spec):
			return wrongSize
		}
		return healthy
	}
	machines := s.MachinesOf(set.Name)
	slices.SortStableFunc(machines, func(a, b *machinev1.Machine) int {
		newestFirst := b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
		return cmp.Or(cmp.Compare(rank(a), rank(b)), newestFirst)
	})
	return machines
}

// drainAndScaleDown plans to drain a Machine's node, and then to lower the replicas of its MachineSet. The Machine API
// would drain the node too, but only after the deletion can no longer be cancelled.
func (m *Provider) drainAndScaleDown(stage plan.Stage, machine *machinev1.Machine, reason string, lowerReplicas edit.Change) {
	ph := m.draft.BeginPhase(stage, plan.DrainMachine, machine.Name)
	if deleteAnnotationOf(machine) == "" {
		ph.Patch(cluster.Machines, machine, "", "annotate for deletion",
			edit.Change{Field: edit.Annotation(cluster.DeleteMachineAnnotation), Value: deleteAnnotationValue, Unrecorded: true})
	}
	checkMachineData(ph, machine)
	if n := m.snapshot.NodeOf(machine); n != nil {
		m.drainer.Drain(ph, n)
	}

	ph = m.draft.BeginPhase(stage, plan.RemoveMachine, machine.Name)
	addRemoval(ph, machine, reason)
	set := m.setOf(machine)
	ph.Patch(cluster.MachineSets, set, draft.PoolOwnerPrefix+pool.RecordedPoolName(set), "remove machine "+machine.Name,
		lowerReplicas, edit.Change{Field: replacingField, Unrecorded: true})
	ph.Deleted.Insert(cluster.RefOf(machine))
}

// addRemoval records that a phase removes a Machine.
func addRemoval(ph *draft.Phase, machine *machinev1.Machine, reason string) {
	node := ptr.Deref(machine.Status.NodeRef, corev1.ObjectReference{}).Name
	provider.AddRemoval(ph, plan.Removal{Object: cluster.RefOf(machine), Reason: reason, Node: node})
}

// CancelDrains implements provider.Provider.
func (m *Provider) CancelDrains(ph *draft.Phase, pools []*pool.Pool, released provider.Released) {
	var setsKeepingMachines []*machinev1.MachineSet
	for _, p := range pools {
		for _, set := range p.Sets {
			if set.Existing != nil && set.Replicas >= pool.Replicas(set.Existing) && len(machinesToReplace(m.draft, p, set)) == 0 {
				setsKeepingMachines = append(setsKeepingMachines, set.Existing)
			}
		}
	}
	for _, set := range asSets(released.Adopted) {
		if originalReplicas(m.draft, set) >= specReplicas(set) {
			setsKeepingMachines = append(setsKeepingMachines, set)
		}
	}
	for _, set := range setsKeepingMachines {
		if scaledDownGate(m.snapshot, set).State != plan.Passed { // The MachineSet is already deleting a Machine, which cannot be cancelled.
			continue
		}
		for _, machine := range m.snapshot.MachinesOf(set.Name) {
			if n := m.snapshot.NodeOf(machine); n != nil {
				m.drainer.Uncordon(ph, n)
			}
			if machine.Annotations[cluster.DeleteMachineAnnotation] == deleteAnnotationValue {
				ph.Patch(cluster.Machines, machine, "", "cancel its deletion", edit.Change{Field: edit.Annotation(cluster.DeleteMachineAnnotation), Unrecorded: true})
			}
		}
	}
}

// checkMachineData blocks the removal of a Machine whose disks hold data, or whose data could not be checked.
func checkMachineData(ph *draft.Phase, machine *machinev1.Machine) {
	if machine.Status.NodeRef == nil {
		return
	}
	n := ph.Cluster.NodeOf(machine)
	if n == nil {
		// The disks are still there when only the Node object was deleted.
		n = &corev1.Node{}
		n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
		n.Name = machine.Status.NodeRef.Name
		n.Labels = map[string]string{corev1.LabelHostname: n.Name}
	}
	provider.CheckNodeData(ph, n)
}
