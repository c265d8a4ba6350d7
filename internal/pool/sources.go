package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// setsToClone returns the MachineSets in machines.from, or else the best worker MachineSet of each zone.
func (r *resolver) setsToClone(p *Pool) ([]*machinev1.MachineSet, error) {
	var sources []*machinev1.MachineSet
	for _, name := range p.Machines.From {
		set := r.snapshot.MachineSet(name)
		if set == nil {
			return nil, r.notFound(cluster.MachineSets, name)
		}
		if reason := machineset.WhyNotCloneable(r.snapshot, set); reason != "" {
			return nil, fmt.Errorf("MachineSet %s cannot be cloned: %s", name, reason)
		}
		if p.wantsZone(machineset.Zone(r.snapshot, set)) {
			sources = append(sources, set)
		}
	}
	if len(p.Machines.From) > 0 {
		return sources, nil
	}
	zoneHasSource := map[string]bool{}
	for _, set := range slices.SortedStableFunc(slices.Values(r.snapshot.MachineSets()), r.compareSources) {
		zone := machineset.Zone(r.snapshot, set)
		if zoneHasSource[zone] || !p.wantsZone(zone) || whyNotSource(r.snapshot, set) != "" {
			continue
		}
		// A MachineSet with no machine may name cloud resources that do not exist, so it is used only if the layout names zones.
		if hasWorkingMachine(r.snapshot, set) || len(p.Machines.Zones) > 0 {
			zoneHasSource[zone] = true
			sources = append(sources, set)
		}
	}
	return sources, nil
}

func whyNotSource(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	if reason := machineset.WhyNotCloneable(s, set); reason != "" {
		return reason
	}
	if n := cluster.TemplateNode(set); cluster.HasInfraLabel(n) || cluster.IsStorage(n) || cluster.IsControlPlane(n) {
		return "it is not a MachineSet of plain workers"
	}
	return ""
}

// compareSources prefers MachineSets that work, that use no spot instances, and that have the fewest labels and taints.
func (r *resolver) compareSources(a, b *machinev1.MachineSet) int {
	labelsAndTaints := func(set *machinev1.MachineSet) int {
		return len(set.Spec.Template.Spec.Labels) + len(set.Spec.Template.Spec.Taints)
	}
	return cmp.Or(
		trueFirst(hasWorkingMachine(r.snapshot, a), hasWorkingMachine(r.snapshot, b)),
		trueFirst(!machineset.IsSpot(a), !machineset.IsSpot(b)),
		cmp.Compare(labelsAndTaints(a), labelsAndTaints(b)),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time), // The installer's MachineSets are the oldest.
	)
}

// hasWorkingMachine reports whether a MachineSet has brought up a node, which shows that its provider settings work.
func hasWorkingMachine(s *cluster.Snapshot, set *machinev1.MachineSet) bool {
	if set.Status.ReadyReplicas > 0 {
		return true
	}
	if s.WhyIncomplete(cluster.Machines, "") != "" {
		return Replicas(set) > 0
	}
	return slices.ContainsFunc(s.MachinesOf(set.Name), func(m *machinev1.Machine) bool { return m.Status.NodeRef != nil })
}

func whyNoSource(s *cluster.Snapshot) string {
	var reasons []string
	for _, set := range s.MachineSets() {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", set.Name, cmp.Or(whyNotSource(s, set), "it has no running machine")))
	}
	if len(reasons) == 0 && slices.ContainsFunc(s.Nodes(), func(n *corev1.Node) bool { return cluster.IsClusterAPIOnly(s, n) }) {
		return "the cluster's nodes come from the Cluster API, and the Machine API has no copy of their MachineSets to clone"
	}
	if len(reasons) == 0 {
		return "the cluster has no MachineSet to clone"
	}
	return "no MachineSet can be cloned: " + phrase.ShortList(reasons)
}

// knownZonesHint returns the end of an error message that lists the zones with a MachineSet to clone, or "".
func knownZonesHint(s *cluster.Snapshot) string {
	var zones []string
	for _, set := range s.MachineSets() {
		if zone := machineset.Zone(s, set); zone != "" && whyNotSource(s, set) == "" {
			zones = append(zones, zone)
		}
	}
	if len(zones) == 0 {
		return ""
	}
	slices.Sort(zones)
	return "; there are MachineSets in " + phrase.List(slices.Compact(zones))
}

// whyNoMachineAPI says why the Machine API cannot create machines on this cluster, or returns "".
func whyNoMachineAPI(s *cluster.Snapshot) string {
	platform := s.Platform()
	switch {
	case platform == configv1.NonePlatformType || platform == configv1.ExternalPlatformType:
		return fmt.Sprintf("the Machine API cannot create nodes on platform %s", platform)
	// The machine-api ClusterOperator reports this state only in the message of a condition.
	case strings.Contains(s.OperatorCondition("machine-api", configv1.OperatorAvailable).Message, "NoOp"):
		return "the Machine API does nothing on this platform"
	}
	return s.WhyIncomplete(cluster.MachineSets, "")
}
