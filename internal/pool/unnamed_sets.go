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
// `machines` resizes and scales its MachineSets, so it takes a MachineSet only if no other pool could be meant to have it.

// freeSets returns the infra MachineSets that no pool has taken yet, and that are recorded for this pool or for no pool.
func (r *resolver) freeSets(p *Pool) []*machinev1.MachineSet {
	return lists.Filter(r.snapshot.MachineSets(), func(set *machinev1.MachineSet) bool {
		unrecorded := RecordedPoolName(set) == "" && !IsCreated(set)
		isAvailable := r.poolOfSet[set.Name] == "" && set.DeletionTimestamp == nil
		return isAvailable && p.matchesPurpose(cluster.TemplateNode(set)) && (unrecorded || r.isRecordedFor(p, set))
	})
}

// isRecordedFor reports whether a MachineSet belongs to the pool already. If the record of a MachineSet that oc-infra
// created is damaged, the MachineSet belongs to the pool whose name is part of its own name.
func (r *resolver) isRecordedFor(p *Pool, set *machinev1.MachineSet) bool {
	if name := RecordedPoolName(set); name != "" || !IsCreated(set) {
		return name == p.Name
	}
	return isCloneFor(r.snapshot, set, p.Name) || machineset.IsNamedForZone(set, p.Name, machineset.Zone(r.snapshot, set))
}

// ownSets returns the existing MachineSets that belong to a pool with `machines`. An infra MachineSet that appears after the pool
// was recorded is assumed to have another purpose, unless the layout names its zone and the pool has no MachineSet there.
func (r *resolver) ownSets(p *Pool) []*machinev1.MachineSet {
	free := r.freeSets(p)
	recorded := lists.Filter(free, func(set *machinev1.MachineSet) bool { return r.isRecordedFor(p, set) })
	recordedZones := lists.Map(recorded, func(set *machinev1.MachineSet) string { return machineset.Zone(r.snapshot, set) })
	hasCreatedSet := slices.ContainsFunc(recorded, func(set *machinev1.MachineSet) bool { return IsCreated(set) })
	return lists.Filter(free, func(set *machinev1.MachineSet) bool {
		zone := machineset.Zone(r.snapshot, set)
		poolLabel := set.Spec.Template.Spec.Labels[v1alpha1.PoolLabel]
		switch {
		case slices.Contains(recorded, set), r.isBeingAdopted(p, set):
			return true
		case poolLabel != "" && poolLabel != p.Name, poolLabel == "" && r.anotherPoolMayOwnUnnamedSets(p):
			return false
		case slices.Contains(p.Machines.Zones, zone) && !slices.Contains(recordedZones, zone):
			return true
		case len(recorded) == 0: // On its first run, a pool adopts every infra MachineSet in its zones.
			return p.wantsZone(zone)
		}
		// An interrupted run may have been about to adopt an empty MachineSet, which has no node to show that. A run adopts
		// MachineSets before it creates any, so the adoption is known to be over only once the pool has a created MachineSet.
		return Replicas(set) == 0 && !hasCreatedSet && p.wantsZone(zone)
	})
}

// isBeingAdopted reports whether an interrupted run has recorded the pool on a MachineSet's nodes. A run writes the record on
// the nodes before it writes it on their MachineSet.
func (r *resolver) isBeingAdopted(p *Pool, set *machinev1.MachineSet) bool {
	return slices.ContainsFunc(r.snapshot.MachinesOf(set.Name), func(m *machinev1.Machine) bool {
		n := r.snapshot.NodeOf(m)
		return n != nil && RecordedPoolName(n) == p.Name
	})
}

// anotherPoolMayOwnUnnamedSets reports whether an infra MachineSet that the layout does not name might be meant for a pool
// other than p.
func (r *resolver) anotherPoolMayOwnUnnamedSets(p *Pool) bool {
	samePurposePools := lists.Filter(r.pools, func(other *Pool) bool { return other.Purpose == p.Purpose })
	if slices.ContainsFunc(samePurposePools, func(other *Pool) bool { return other != p && !namesNodes(other.Pool) }) {
		return true
	}
	// Every other pool names its nodes. The MachineSet is still not assumed to belong to a pool that was added to an earlier
	// layout, or to a pool other than the main one.
	wasAdded := r.previous != nil && !r.previous.hasPool(p.Name) &&
		slices.ContainsFunc(r.previous.Layout.Pools, func(earlier v1alpha1.Pool) bool { return earlier.Purpose == p.Purpose })
	isMainPool := samePurposePools[0] == p || p.Name == DefaultName
	return wasAdded || !isMainPool
}

// mayDiscover reports whether p takes the infra nodes that exist. If several pools have no machines, machineSets or nodes, a
// pool of the previous layout is preferred, and then the pool with the default name.
func (r *resolver) mayDiscover(p *Pool) (bool, error) {
	others := lists.Filter(r.pools, func(other *Pool) bool {
		return other != p && other.Purpose == p.Purpose && other.Machines == nil && !namesNodes(other.Pool)
	})
	switch {
	case len(others) == 0, r.previous.hasPool(p.Name):
		return true, nil
	case slices.ContainsFunc(others, func(other *Pool) bool { return r.previous.hasPool(other.Name) }):
		return false, nil
	case p.Name == DefaultName:
		return true, nil
	case slices.ContainsFunc(others, func(other *Pool) bool { return other.Name == DefaultName }):
		return false, nil
	}
	return false, fmt.Errorf("the existing infra nodes could belong to this pool or to pool %s; "+
		"set machines, machineSets or nodes in one of the two pools", others[0].Name)
}
