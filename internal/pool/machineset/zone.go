package machineset

import (
	"path"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Zone returns the zone label of the MachineSet's nodes, or "". It looks first at those nodes, then at the nodes of
// MachineSets in the same location, so that a clone gets the zone of its source, and last at the providerSpec.
func Zone(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	nodes := s.NodesOf(s.MachinesOf(set.Name)...)
	if len(nodes) == 0 {
		p, _ := providerSpecOf(set)
		nodes = nodesInSameLocation(s, p)
	}
	if zones := cluster.Zones(nodes); len(zones) == 1 {
		return zones[0]
	}
	p, _ := providerSpecOf(set)
	if p.zone == nil {
		return ""
	}
	return p.zone(s, p.spec)
}

// nodesInSameLocation returns the nodes of the MachineSets that have the same locationFields as p.
func nodesInSameLocation(s *cluster.Snapshot, p providerSpec) []*corev1.Node {
	var nodes []*corev1.Node
	for _, set := range s.MachineSets() {
		setNodes := s.NodesOf(s.MachinesOf(set.Name)...)
		if len(setNodes) == 0 {
			continue
		}
		if other, _ := providerSpecOf(set); p.sameValues(other, p.locationFields) {
			nodes = append(nodes, setNodes...)
		}
	}
	return nodes
}

func zoneField(path string) func(*cluster.Snapshot, fields) string {
	return func(_ *cluster.Snapshot, spec fields) string { return spec.text(path) }
}

func azureZone(_ *cluster.Snapshot, spec fields) string {
	if spec.text("zone") == "" {
		return ""
	}
	return strings.ToLower(spec.text("location")) + "-" + spec.text("zone")
}

// vsphereZone returns the zone of the failure domain that contains the providerSpec's workspace. Of several such failure
// domains, it prefers the one with the same datastore.
func vsphereZone(s *cluster.Snapshot, spec fields) string {
	infra := cluster.Get[*configv1.Infrastructure](s, cluster.Infrastructures, "", "cluster")
	// The installer generates a single failure domain for a cluster that has no zones.
	if infra == nil || infra.Spec.PlatformSpec.VSphere == nil || len(infra.Spec.PlatformSpec.VSphere.FailureDomains) < 2 {
		return ""
	}
	zone := ""
	for _, domain := range infra.Spec.PlatformSpec.VSphere.FailureDomains {
		if !inFailureDomain(spec, domain) {
			continue
		}
		if path.Base(domain.Topology.Datastore) == path.Base(spec.text("workspace.datastore")) {
			return domain.Zone
		}
		zone = domain.Zone
	}
	return zone
}

func inFailureDomain(spec fields, domain configv1.VSpherePlatformFailureDomainSpec) bool {
	group := ""
	if domain.ZoneAffinity != nil && domain.ZoneAffinity.HostGroup != nil {
		group = domain.ZoneAffinity.HostGroup.VMGroup
	}
	inComputeCluster := strings.HasPrefix(path.Clean(spec.text("workspace.resourcePool"))+"/", path.Clean(domain.Topology.ComputeCluster)+"/")
	return domain.Server == spec.text("workspace.server") && group == spec.text("workspace.vmGroup") && inComputeCluster
}
