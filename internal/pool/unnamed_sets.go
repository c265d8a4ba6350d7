package pool

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// This file decides which pool gets the infra MachineSets and nodes that the layout does not name. A pool with
// `machines` resizes and scales its MachineSets, so it takes one only if it could not be meant for another pool.

// freeSets returns the infra MachineSets that are recorded for this pool or for no pool.
func (r *resolver) freeSets(p *Pool) []*machinev1.MachineSet {
	return lists.Filter(r.s.MachineSets(), func(set *machinev1.MachineSet) bool {
		unrecorded := NameOn(set) == "" && !IsCreated(set)
		return p.hasRoleOf(cluster.TemplateNode(set)) && r.sets[set.Name] == "" && set.DeletionTimestamp == nil && (unrecorded || r.isRecordedFor(p, set))
	})
}

// isRecordedFor reports whether a MachineSet belongs to the pool already. If the record of a MachineSet that oc-infra
// created is damaged, the pool's name in the MachineSet's name decides.
func (r *resolver) isRecordedFor(p *Pool, set *machinev1.MachineSet) bool {
	if name := NameOn(set); name != "" || !IsCreated(set) {
		return name == p.Name
	}
	return isCloneFor(r.s, set, p.Name) || machineset.IsNamedForZone(set, p.Name, machineset.Zone(r.s, set))
}

// ownSets returns the existing MachineSets that belong to a pool with `machines`. One that appears after the pool was
// recorded is assumed to have another purpose, unless it is in a zone that the layout names and the pool lacks.
func (r *resolver) ownSets(p *Pool) []*machinev1.MachineSet {
	free := r.freeSets(p)
	recorded := lists.Filter(free, func(set *machinev1.MachineSet) bool { return r.isRecordedFor(p, set) })
	recordedZones := lists.Map(recorded, func(set *machinev1.MachineSet) string { return machineset.Zone(r.s, set) })
	return lists.Filter(free, func(set *machinev1.MachineSet) bool {
		zone := machineset.Zone(r.s, set)
		switch label := set.Spec.Template.Spec.Labels[v1alpha1.PoolLabel]; {
		case slices.Contains(recorded, set), r.isBeingAdopted(p, set):
			return true
		case label != "" && label != p.Name, label == "" && r.couldMeanAnother(p):
			return false
		case slices.Contains(p.Machines.Zones, zone) && !slices.Contains(recordedZones, zone):
			return true
		}
		// A pool with no recorded MachineSet adopts any in its zones. An empty MachineSet has no node to show that an
		// interrupted run was adopting it, so it is adopted until the pool has one that oc-infra created: a run adopts before it
		// creates.
		adopting := len(recorded) == 0 || Replicas(set) == 0 && !slices.ContainsFunc(recorded, func(set *machinev1.MachineSet) bool { return IsCreated(set) })
		return adopting && p.wantsZone(zone)
	})
}

// isBeingAdopted reports whether an interrupted run has recorded the pool on a MachineSet's nodes, which are written first.
func (r *resolver) isBeingAdopted(p *Pool, set *machinev1.MachineSet) bool {
	return slices.ContainsFunc(r.s.MachinesOf(set.Name), func(m *machinev1.Machine) bool {
		n := r.s.NodeOf(m)
		return n != nil && NameOn(n) == p.Name
	})
}

// couldMeanAnother reports whether a MachineSet that the layout does not name might belong to another pool than p. If all
// the other pools name their nodes, it belongs to p only if p is not new, and is the first pool or has the default name.
func (r *resolver) couldMeanAnother(p *Pool) bool {
	samePurposePools := lists.Filter(r.pools, func(other *Pool) bool { return other.Purpose == p.Purpose })
	if slices.ContainsFunc(samePurposePools, func(other *Pool) bool {
		return other != p && other.Nodes == nil && len(other.MachineSets) == 0
	}) {
		return true
	}
	isNew := r.previous != nil && r.previous.entry(p.Name).Name == "" &&
		slices.ContainsFunc(r.previous.Layout.Pools, func(earlier v1alpha1.Pool) bool { return earlier.Purpose == p.Purpose })
	return isNew || samePurposePools[0] != p && p.Name != DefaultName
}

// mayDiscover reports whether p is the pool that takes the infra nodes that exist. Of several pools that name no nodes,
// that is the one that took them before, or else the one with the default name.
func (r *resolver) mayDiscover(p *Pool) (bool, error) {
	others := lists.Filter(r.pools, func(other *Pool) bool {
		return other != p && other.Purpose == p.Purpose && other.Machines == nil && other.Nodes == nil && len(other.MachineSets) == 0
	})
	for _, preferred := range []func(*Pool) bool{
		func(p *Pool) bool { return r.previous.entry(p.Name).Name != "" },
		func(p *Pool) bool { return p.Name == DefaultName },
	} {
		if len(others) == 0 || preferred(p) || slices.ContainsFunc(others, preferred) {
			return len(others) == 0 || preferred(p), nil
		}
	}
	return false, fmt.Errorf("the infra nodes that exist could be meant for pool %s too; give one of the two machines, machineSets or nodes", others[0].Name)
}
