// Package openshift3 describes, audits and plans an OpenShift 3 cluster, from the Ansible inventory that installs it or
// from a list of its nodes. It does no I/O.
//
// "The installer" is https://github.com/openshift/openshift-ansible, branches release-3.6 to release-3.11.
package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

const (
	computeRole = cluster.RolePrefix + "compute"
	regionLabel = "region"
)

var (
	infraRegionLabel = labels.Set{regionLabel: "infra"}
	infraRoleLabel   = labels.Set{cluster.InfraRole: "true"}
	computeRoleLabel = labels.Set{computeRole: "true"}
)

// Cluster is an OpenShift 3 cluster.
type Cluster struct {
	release release
	hosts   hostList
	// infraSelector matches the hosts that are infra nodes.
	infraSelector selector
	warnings      []string

	// The remaining fields are set only for a cluster that was read from an inventory.
	vars *variables
	// installerInfraSelector is where the installer places components by default. It differs from infraSelector if
	// that was inferred, if the variable is empty, or if the release is too old to read the variable.
	installerInfraSelector selector
	// defaultSelector is the cluster's default node selector, which decides where applications run.
	defaultSelector selector
	groups          nodeGroups
	components      []component
}

// FromNodes returns the OpenShift 3 cluster whose nodes a Snapshot holds, or nil if the Snapshot is not of OpenShift 3.
// The kubelet version decides, because OpenShift 3.N is Kubernetes 1.N. If no node has a version, the nodes must have
// labels that only OpenShift 3 uses.
func FromNodes(s *cluster.Snapshot) *Cluster {
	if s.ClusterVersion() != nil {
		return nil
	}
	c := &Cluster{warnings: s.Origin().Warnings}
	for _, n := range s.Nodes() {
		if v, err := version.ParseGeneric(n.Status.NodeInfo.KubeletVersion); err == nil {
			if v.Major() != 1 || v.Minor() > lastRelease {
				return nil
			}
			c.release.minor = max(c.release.minor, int(v.Minor()))
		}
		c.hosts = append(c.hosts, &host{
			Node: n, nodeName: n.Name, master: cluster.IsControlPlane(n), schedulable: tristateOf(!n.Spec.Unschedulable),
		})
	}
	anyNodeHas := func(set labels.Set) bool {
		return slices.ContainsFunc(s.Nodes(), func(n *corev1.Node) bool { return set.AsSelector().Matches(labels.Set(n.Labels)) })
	}
	if c.release.minor == 0 { // No node has a kubelet version.
		hasOpenShift4Labels := anyNodeHas(labels.Set{cluster.WorkerRole: ""}) || anyNodeHas(labels.Set{cluster.MasterRole: ""})
		if hasOpenShift4Labels || !anyNodeHas(computeRoleLabel) && !anyNodeHas(infraRegionLabel) {
			return nil
		}
		c.release = release{minor: lastRelease, unknown: "the nodes do not say which release they run"}
	}
	c.infraSelector.Set = infraRoleLabel
	if anyNodeHas(infraRegionLabel) || !c.release.hasNodeGroups() && !anyNodeHas(infraRoleLabel) {
		c.infraSelector.Set = infraRegionLabel
	}
	return c
}

// FromInventory returns the cluster that the installer would build from an inventory.
func FromInventory(inv *inventory.Inventory) (*Cluster, error) {
	masters := slices.Concat(inv.Hosts("masters"), inv.Hosts("new_masters"))
	nodes := slices.Concat(inv.Hosts(nodesGroup), inv.Hosts("new_nodes"))
	if len(nodes) == 0 {
		return nil, fmt.Errorf("%s: the inventory has no host in the group nodes, where openshift-ansible looks for them",
			strings.Join(inv.Paths, ", "))
	}
	vars := &variables{inventory: inv, firstHost: slices.Concat(masters, nodes)[0]}
	c := &Cluster{vars: vars, warnings: slices.Clone(inv.Warnings)}
	c.readRelease(nodes)
	c.readSelectors()
	c.groups = readNodeGroups(c.vars.global(groupsVar))
	c.readHosts(masters, nodes)
	c.inferInfraSelector()
	c.components = readComponents(c.vars, c.release, c.installerInfraSelector)
	return c, nil
}

// Warnings names the parts of the input that could not be used, and what was assumed instead.
func (c *Cluster) Warnings() []string { return slices.Clone(c.warnings) }

func (c *Cluster) hasInventory() bool { return c.vars != nil }

func (c *Cluster) isInfra(h *host) tristate {
	return or(h.hasRole(cluster.InfraRole), h.matches(c.infraSelector))
}

// whyUnknown says why it is not known whether a selector matches a host, or whether the host is an infra node.
func (c *Cluster) whyUnknown(h *host, s selector) string {
	return cmp.Or(s.unknown, h.unknown, c.infraSelector.unknown)
}
