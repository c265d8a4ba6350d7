package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// createMachines chooses the pool's MachineSets, one in each zone, and their replicas. It uses existing infra MachineSets first,
// so that work begun by hand or by an interrupted run is finished and not duplicated.
func (r *resolver) createMachines(p *Pool) error {
	if reason := r.whyNoMachineAPI(); reason != "" {
		return &NoMachinesError{reason}
	}
	for _, set := range r.ownSets(p) {
		if err := r.takeSet(p, set); err != nil {
			return err
		}
	}
	sources, err := r.sources(p)
	if err != nil {
		return err
	}
	existing := slices.Clone(p.Sets)
	for _, source := range sources {
		set := Set{Name: machineset.CloneName(source, p.Name), Zone: machineset.Zone(r.s, source), Source: source}
		serves := func(e Set) bool {
			return e.Name == set.Name || e.Zone == set.Zone && (len(p.Machines.From) == 0 || !IsCreated(e.Existing))
		}
		if slices.ContainsFunc(existing, serves) {
			continue
		}
		if slices.ContainsFunc(p.Sets, func(other Set) bool { return other.Name == set.Name }) {
			return fmt.Errorf("the clone of %s would share the name %s with another; leave one of them out of from", source.Name, set.Name)
		}
		// An existing MachineSet of that name without the infra label is a clone that someone left unfinished, so it is adopted.
		if sameName := r.s.MachineSet(set.Name); sameName == nil {
			p.Sets = append(p.Sets, set)
		} else if r.sets[set.Name] != "" || !slices.Contains([]string{"", p.Name}, NameOn(sameName)) || p.WhyIneligible(cluster.TemplateNode(sameName)) != "" {
			return fmt.Errorf("the name %s is taken by a MachineSet of another kind; give the pool another name", set.Name)
		} else if err := r.takeSet(p, sameName); err != nil {
			return err
		}
	}
	for _, zone := range p.Machines.Zones {
		if !slices.ContainsFunc(p.Sets, func(set Set) bool { return set.Zone == zone }) {
			return fmt.Errorf("zone %q has no worker MachineSet to clone%s", zone, r.knownZones())
		}
	}
	if len(p.Sets) == 0 {
		return &NoMachinesError{r.whyNoSource()}
	}
	r.spread(p)
	return nil
}

func (p *Pool) wantsZone(zone string) bool {
	return len(p.Machines.Zones) == 0 || slices.Contains(p.Machines.Zones, zone)
}

// spread adjusts the MachineSets' replicas to the wanted total, one machine at a time, and keeps the zones balanced.
func (r *resolver) spread(p *Pool) {
	holdsVolume := func(set Set) bool { return slices.Contains(r.volumeZones, set.Zone) }
	slices.SortFunc(p.Sets, func(a, b Set) int {
		return cmp.Or(trueFirst(holdsVolume(a), holdsVolume(b)), cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.Name, b.Name))
	})
	if p.Machines.Autoscale != nil {
		spreadBounds(r.s, p)
		return
	}
	var adjustable []*Set
	wanted := ptr.Deref(p.Machines.Replicas, DefaultReplicas)
	missing, autoscaled := wanted, false
	for i := range p.Sets {
		set := &p.Sets[i]
		switch {
		case set.Existing != nil && OtherAutoscaler(r.s, set.Existing) != "":
			autoscaled = true
		case !p.wantsZone(set.Zone):
			set.Replicas = 0
		default:
			adjustable = append(adjustable, set)
		}
		missing -= set.Replicas
	}
	for _, set := range adjustable {
		zoneHasMachine := slices.ContainsFunc(p.Sets, func(other Set) bool { return other.Zone == set.Zone && other.Replicas > 0 })
		if namedZones := len(p.Machines.Zones); !zoneHasMachine && namedZones > 0 && namedZones <= int(wanted) {
			set.Replicas, missing = 1, missing-1
		}
	}
	fewest := func(a, b *Set) int { return cmp.Compare(a.Replicas, b.Replicas) }
	for ; missing > 0 && len(adjustable) > 0; missing-- {
		slices.MinFunc(adjustable, fewest).Replicas++
	}
	slices.Reverse(adjustable)
	// Machines are removed only if the layout gives a number of replicas, and never to make up for an autoscaler's machines.
	for ; missing < 0 && p.Machines.Replicas != nil && !autoscaled; missing++ {
		slices.MaxFunc(adjustable, fewest).Replicas--
	}
	p.Sets = slices.DeleteFunc(p.Sets, func(set Set) bool { return set.Existing == nil && set.Replicas == 0 })
	slices.SortFunc(p.Sets, func(a, b Set) int { return cmp.Compare(a.Name, b.Name) })
}

// IsAutoscaled reports whether a MachineAutoscaler decides a MachineSet's replicas.
func IsAutoscaled(set *machinev1.MachineSet) bool {
	_, ok := set.Annotations[cluster.AutoscalerMaxAnnotation]
	return ok
}

// sources returns the MachineSets to clone: those that the layout names, or else the best worker MachineSet of each zone.
func (r *resolver) sources(p *Pool) ([]*machinev1.MachineSet, error) {
	var sources []*machinev1.MachineSet
	for _, name := range p.Machines.From {
		set := r.s.MachineSet(name)
		if set == nil {
			return nil, r.notFound(cluster.MachineSets, name)
		}
		if reason := machineset.WhyNotCloneable(r.s, set); reason != "" {
			return nil, fmt.Errorf("MachineSet %s cannot be cloned: %s", name, reason)
		}
		if p.wantsZone(machineset.Zone(r.s, set)) {
			sources = append(sources, set)
		}
	}
	if len(p.Machines.From) > 0 {
		return sources, nil
	}
	zoneHasSource := map[string]bool{}
	for _, set := range slices.SortedStableFunc(slices.Values(r.s.MachineSets()), r.compareSources) {
		zone := machineset.Zone(r.s, set)
		// A MachineSet with no machine may name cloud resources that do not exist, so it is used only if the layout names zones.
		if !zoneHasSource[zone] && p.wantsZone(zone) && r.whyNotSource(set) == "" &&
			(r.hasWorkingMachine(set) || len(p.Machines.Zones) > 0) {
			zoneHasSource[zone] = true
			sources = append(sources, set)
		}
	}
	return sources, nil
}

func (r *resolver) whyNotSource(set *machinev1.MachineSet) string {
	if reason := machineset.WhyNotCloneable(r.s, set); reason != "" {
		return reason
	}
	if n := cluster.TemplateNode(set); cluster.HasInfraLabel(n) || cluster.IsStorage(n) || cluster.IsControlPlane(n) {
		return "it is not a MachineSet of plain workers"
	}
	return ""
}

// compareSources prefers MachineSets that work, that use no spot instances, and that have the fewest labels and taints.
func (r *resolver) compareSources(a, b *machinev1.MachineSet) int {
	extras := func(set *machinev1.MachineSet) int {
		return len(set.Spec.Template.Spec.Labels) + len(set.Spec.Template.Spec.Taints)
	}
	return cmp.Or(
		trueFirst(r.hasWorkingMachine(a), r.hasWorkingMachine(b)),
		trueFirst(!machineset.IsSpot(a), !machineset.IsSpot(b)),
		cmp.Compare(extras(a), extras(b)),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time), // The installer's MachineSets are the oldest.
	)
}

// hasWorkingMachine reports whether a MachineSet has brought up a node, which shows that its provider settings work.
func (r *resolver) hasWorkingMachine(set *machinev1.MachineSet) bool {
	if set.Status.ReadyReplicas > 0 {
		return true
	}
	if r.s.WhyIncomplete(cluster.Machines, "") != "" {
		return Replicas(set) > 0
	}
	return slices.ContainsFunc(r.s.MachinesOf(set.Name), func(m *machinev1.Machine) bool { return m.Status.NodeRef != nil })
}

// whyNoMachineAPI says why the Machine API cannot create machines on this cluster, or returns "".
func (r *resolver) whyNoMachineAPI() string {
	platform := r.s.Platform()
	switch {
	case platform == configv1.NonePlatformType || platform == configv1.ExternalPlatformType:
		return fmt.Sprintf("the Machine API cannot create nodes on platform %s", platform)
	case strings.Contains(r.s.OperatorCondition("machine-api", configv1.OperatorAvailable).Message, "NoOp"):
		return "the Machine API does nothing on this platform"
	}
	return r.s.WhyIncomplete(cluster.MachineSets, "")
}

func (r *resolver) whyNoSource() string {
	var reasons []string
	for _, set := range r.s.MachineSets() {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", set.Name, cmp.Or(r.whyNotSource(set), "it has no running machine")))
	}
	if len(reasons) == 0 && slices.ContainsFunc(r.s.Nodes(), func(n *corev1.Node) bool { return cluster.IsClusterAPIOnly(r.s, n) }) {
		return "the cluster's nodes come from the Cluster API, and the Machine API has no copy of their MachineSets to clone"
	}
	if len(reasons) == 0 {
		return "the cluster has no MachineSet to clone"
	}
	return "no MachineSet can be cloned: " + phrase.ShortList(reasons)
}

func (r *resolver) knownZones() string {
	var zones []string
	for _, set := range r.s.MachineSets() {
		if zone := machineset.Zone(r.s, set); zone != "" && r.whyNotSource(set) == "" {
			zones = append(zones, zone)
		}
	}
	if len(zones) == 0 {
		return ""
	}
	slices.Sort(zones)
	return "; there are MachineSets in " + phrase.List(slices.Compact(zones))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
