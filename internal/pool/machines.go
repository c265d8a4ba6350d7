package pool

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// chooseMachineSets chooses the pool's MachineSets, one in each zone, and their replicas. It uses existing infra MachineSets
// first, so that work begun by hand or by an interrupted run is finished and not duplicated.
func (r *resolver) chooseMachineSets(p *Pool) error {
	if reason := whyNoMachineAPI(r.snapshot); reason != "" {
		return &NoMachinesError{reason}
	}
	for _, set := range r.ownSets(p) {
		if err := r.takeSet(p, set); err != nil {
			return err
		}
	}
	sources, err := r.setsToClone(p)
	if err != nil {
		return err
	}
	existing := slices.Clone(p.Sets)
	for _, source := range sources {
		clone := Set{Name: machineset.CloneName(source, p.Name), Zone: machineset.Zone(r.snapshot, source), Source: source}
		// machines.from may name several MachineSets in one zone, so the clone of one does not stand in for the clone of another.
		standsInForClone := func(set Set) bool {
			return set.Name == clone.Name || set.Zone == clone.Zone && (len(p.Machines.From) == 0 || !IsCreated(set.Existing))
		}
		if slices.ContainsFunc(existing, standsInForClone) {
			continue
		}
		if err := r.addClone(p, clone); err != nil {
			return err
		}
	}
	for _, zone := range p.Machines.Zones {
		if !slices.ContainsFunc(p.Sets, func(set Set) bool { return set.Zone == zone }) {
			return fmt.Errorf("zone %q has no worker MachineSet to clone%s", zone, knownZonesHint(r.snapshot))
		}
	}
	if len(p.Sets) == 0 {
		return &NoMachinesError{whyNoSource(r.snapshot)}
	}
	r.spreadMachines(p)
	return nil
}

// addClone adds a MachineSet that is yet to be created to a pool. If a MachineSet of that name exists without the infra label, it
// is assumed to be a clone that someone left unfinished, and is adopted instead.
func (r *resolver) addClone(p *Pool, clone Set) error {
	if slices.Contains(p.SetNames(), clone.Name) {
		return fmt.Errorf("the clones of MachineSet %s and of another MachineSet would both be named %s; "+
			"remove one of the two from machines.from", clone.Source.Name, clone.Name)
	}
	sameName := r.snapshot.MachineSet(clone.Name)
	if sameName == nil {
		p.Sets = append(p.Sets, clone)
		return nil
	}
	recordedPool := RecordedPoolName(sameName)
	inAnotherPool := r.poolOfSet[clone.Name] != "" || recordedPool != "" && recordedPool != p.Name
	if inAnotherPool || p.WhyIneligible(cluster.TemplateNode(sameName)) != "" {
		return fmt.Errorf("the name %s is taken by a MachineSet that cannot join this pool; give the pool another name", clone.Name)
	}
	return r.takeSet(p, sameName)
}

func (p *Pool) wantsZone(zone string) bool {
	return len(p.Machines.Zones) == 0 || slices.Contains(p.Machines.Zones, zone)
}

// spreadMachines divides the pool's machines among its MachineSets. Zones that hold a component's volume get machines first.
func (r *resolver) spreadMachines(p *Pool) {
	holdsVolume := func(set Set) bool { return slices.Contains(r.volumeZones, set.Zone) }
	slices.SortFunc(p.Sets, func(a, b Set) int {
		return cmp.Or(trueFirst(holdsVolume(a), holdsVolume(b)), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name))
	})
	if p.Machines.Autoscale != nil {
		spreadBounds(r.snapshot, p)
	} else {
		spreadReplicas(r.snapshot, p)
	}
	slices.SortFunc(p.Sets, func(a, b Set) int { return cmp.Compare(a.Name, b.Name) })
}

// spreadReplicas adjusts the MachineSets' replicas to the wanted total, one machine at a time, and keeps the zones balanced.
// Earlier MachineSets get machines first and lose them last.
func spreadReplicas(s *cluster.Snapshot, p *Pool) {
	var adjustable []*Set
	wanted := ptr.Deref(p.Machines.Replicas, DefaultReplicas)
	missing := wanted
	hasAutoscaledSet := false
	for i := range p.Sets {
		set := &p.Sets[i]
		switch {
		case set.Existing != nil && OtherAutoscaler(s, set.Existing) != "":
			hasAutoscaledSet = true
		case !p.wantsZone(set.Zone):
			set.Replicas = 0
		default:
			adjustable = append(adjustable, set)
		}
		missing -= set.Replicas
	}
	// Each zone that the layout names gets a machine, if there are enough machines for that.
	if namedZones := len(p.Machines.Zones); namedZones > 0 && namedZones <= int(wanted) {
		for _, set := range adjustable {
			zoneHasMachine := slices.ContainsFunc(p.Sets, func(other Set) bool { return other.Zone == set.Zone && other.Replicas > 0 })
			if !zoneHasMachine {
				set.Replicas = 1
				missing--
			}
		}
	}
	byReplicas := func(a, b *Set) int { return cmp.Compare(a.Replicas, b.Replicas) }
	for ; missing > 0 && len(adjustable) > 0; missing-- {
		slices.MinFunc(adjustable, byReplicas).Replicas++
	}
	// Machines are removed only if the layout gives a number of replicas, and never to make up for an autoscaler's machines.
	if p.Machines.Replicas != nil && !hasAutoscaledSet {
		slices.Reverse(adjustable)
		for ; missing < 0; missing++ {
			slices.MaxFunc(adjustable, byReplicas).Replicas--
		}
	}
	p.Sets = slices.DeleteFunc(p.Sets, func(set Set) bool { return set.Existing == nil && set.Replicas == 0 })
}

// trueFirst compares two booleans for sorting, so that true comes before false.
func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
