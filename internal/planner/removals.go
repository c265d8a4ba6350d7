package planner

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// addRemoval records that the current phase takes a Machine away.
func (b *builder) addRemoval(machine *machinev1.Machine, reason string) {
	removal := Removal{Object: cluster.RefOf(machine), Reason: reason}
	if machine.Status.NodeRef != nil {
		removal.Node = machine.Status.NodeRef.Name
	}
	b.phase.removes = append(b.phase.removes, removal)
	if b.plan.Layout.MachineRemoval == v1alpha1.MachineRemovalRequireAcceptance {
		b.raise(machinesRemoved.On(removal.Object, "It would be deleted, because "+sentence(reason), finding.Advice("Check that this is what you mean.")))
	}
}

// listRemovals gives the Plan the removals of the phases that this run reaches.
func (b *builder) listRemovals() {
	for _, d := range b.drafts {
		if !d.deferred {
			b.plan.Removes = append(b.plan.Removes, d.removes...)
		}
	}
}

func replacedReason(p *pool.Pool) string {
	if size := machineset.DescribeSize(p.Machines.Size); size != "" {
		return fmt.Sprintf("a new machine of %s replaces it in pool %s", size, p.Name)
	}
	return "a new machine replaces it in pool " + p.Name
}

func (b *builder) scaleDownReason(p *pool.Pool) string {
	source := "the layout"
	if b.layoutIsRecorded {
		source = "the layout that an earlier run recorded"
	}
	wanted := "machines"
	if p.Machines.Replicas != nil {
		wanted = phrase.Count(int(*p.Machines.Replicas), "machine")
	}
	if len(p.Machines.Zones) > 0 {
		wanted += " in " + phrase.List(p.Machines.Zones) + " only"
	}
	return fmt.Sprintf("%s gives pool %s %s", source, p.Name, wanted)
}

func (b *builder) deletionReason(set *machinev1.MachineSet, d departure) string {
	if d.reverting {
		return fmt.Sprintf("the revert deletes MachineSet %s, which oc-infra created", set.Name)
	}
	for _, entry := range b.plan.Layout.Pools {
		if entry.Name == pool.NameOn(set) {
			return fmt.Sprintf("pool %s of the layout no longer has MachineSet %s", entry.Name, set.Name)
		}
	}
	return "the layout no longer has pool " + pool.NameOn(set)
}

// checkMachinesOfSeen blocks scaling a MachineSet down while it is not known which Machines and Nodes it has.
func (b *builder) checkMachinesOfSeen(set *machinev1.MachineSet) {
	for _, kind := range []cluster.Kind{cluster.Machines, cluster.Nodes} {
		if reason := b.s.Unseen(kind, ""); reason != "" {
			b.raise(unsupportedCluster.On(cluster.RefOf(set), "It is not scaled down, because it is not known which nodes would go or what they hold: "+sentence(reason), finding.Advice(
				b.sightFix(kind.Resource))))
			return
		}
	}
}

// checkMachinesSeen blocks a run that changes MachineSets and could not follow their Machines.
func (m *maker) checkMachinesSeen() {
	reason := m.s.Unseen(cluster.Machines, "")
	for _, p := range m.layout.Pools {
		switch {
		case reason == "" || len(p.Sets) == 0:
		case m.s.Origin().Live:
			m.refuse(fmt.Sprintf("Pool %s has MachineSets, and their Machines cannot be read: %s", p.Name, sentence(reason)), m.sightFix("machines"))
		case p.Machines != nil && slices.ContainsFunc(p.Sets, func(set pool.Set) bool { return set.Existing != nil }):
			m.unchecked(machinesRemoved, fmt.Sprintf("machines of pool %s that have another size would be replaced, and %s", p.Name, reason))
		}
	}
}

// sightFix says how to let a plan see objects that it needs.
func (b *builder) sightFix(what string) string {
	if b.s.Origin().Live {
		return fmt.Sprintf("Run it as a user who may list and watch %s.", what)
	}
	return fmt.Sprintf("Plan against the cluster itself, or against the output of `oc infra snapshot`, which has all %s.", what)
}
