package machineapi

import (
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// replacingField names the Machine that a MachineSet's extra replica is to replace.
var replacingField = edit.Annotation(v1alpha1.ReplacingAnnotation)

// Replace adds three phases for each Machine of the wrong size: scale its MachineSet up by one and wait for the new node, drain
// the old node, and scale the MachineSet down again.
func (m *Provider) Replace(stage plan.Stage, p *pool.Pool, setPhaseGate func(ph *draft.Phase, addsNode bool)) {
	reason := "a new machine replaces it in pool " + p.Name
	if size := machineset.DescribeSize(ptr.Deref(p.Machines, v1alpha1.Machines{}).Size); size != "" {
		reason = fmt.Sprintf("a new machine of %s replaces it in pool %s", size, p.Name)
	}
	for _, set := range p.Sets {
		for _, machine := range machinesToReplace(m.draft, p, set) {
			replicas := pool.Replicas(draft.Latest(m.draft, set.Existing))
			ph := m.addReplacement(stage, set.Existing, machine)
			addsNode := ph.HasSteps() || m.countJoinedNodes(set.Name) <= int(replicas)
			if addsNode {
				ph.Sim.AddNode(m.addPlannedNode(ph, p, set.Name))
			}
			setPhaseGate(ph, addsNode)
			m.drainAndScaleDown(stage, machine, reason, edit.Change{Field: replicasField, Value: replicas, Unrecorded: true})
		}
	}
}

// addReplacement begins the phase that gives a MachineSet one extra replica, to take the place of a Machine.
func (m *Provider) addReplacement(stage plan.Stage, set *machinev1.MachineSet, old *machinev1.Machine, otherChanges ...edit.Change) *draft.Phase {
	stopAutoscaler(m.draft, stage, set.Name, "until the machines are replaced")
	ph := m.draft.BeginPhase(stage, plan.AddReplacement, old.Name)
	ph.Patch(cluster.MachineSets, set, "", "add a machine, to replace "+old.Name, append(otherChanges,
		edit.Change{Field: replicasField, Value: pool.Replicas(draft.Latest(m.draft, set)) + 1, Unrecorded: true},
		edit.Change{Field: replacingField, Value: old.Name, Unrecorded: true})...)
	return ph
}

// machinesToReplace returns a MachineSet's Machines that have the wrong size. One whose replacement has begun comes first.
func machinesToReplace(d *draft.Draft, p *pool.Pool, set pool.Set) []*machinev1.Machine {
	if set.Existing == nil {
		return nil
	}
	machines := deletionOrder(d.Cluster, set.Existing, p)
	outdated := lists.Filter(machines, func(machine *machinev1.Machine) bool {
		return !hasPoolSize(p, machine.Spec) && d.Cluster.NodeOf(machine) != nil
	})
	switch {
	case len(outdated) > 0 && p.IsStorage():
		d.Note("Storage nodes are never replaced, so only new machines of pool %s get the new size.", p.Name)
		return nil
	case len(outdated) > 0 && pool.OtherAutoscaler(d.Cluster, set.Existing) != "":
		d.Note("An autoscaler decides the replicas of MachineSet %s, so only its new machines get the new size.", set.Name)
		return nil
	}
	var beingReplaced []*machinev1.Machine
	if name := set.Existing.Annotations[v1alpha1.ReplacingAnnotation]; name != "" && len(machines) > 0 {
		// The annotation means that an earlier run raised the replicas by one, to replace the Machine that it names. If someone
		// has deleted that Machine since, the replicas must still come down, so the first Machine in deletion order is taken.
		old, found := lists.Find(machines, func(machine *machinev1.Machine) bool { return machine.Name == name })
		if !found {
			old = machines[0]
		}
		beingReplaced = append(beingReplaced, old)
		outdated = lists.Filter(outdated, func(machine *machinev1.Machine) bool { return machine != old })
	}
	// Machines that a scale-down removes, whether it has begun or is only planned, need no replacement.
	alreadySurplus := max(0, len(machines)-int(specReplicas(set.Existing)))
	plannedSurplus := max(0, int(pool.Replicas(set.Existing)-set.Replicas))
	removed := min(alreadySurplus+plannedSurplus, len(outdated))
	return append(beingReplaced, outdated[removed:]...)
}
