package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool"
)

// nodeGroups sorts the cluster's nodes by their purpose.
type nodeGroups struct {
	all []*corev1.Node
	// infra are the dedicated infra nodes. infraLabelled also has the storage nodes with the infra label, which claim
	// the same subscription exemption.
	infra, infraLabelled []*corev1.Node
	// shared are the control-plane and storage nodes that also serve as infra nodes.
	shared, infraOrShared []*corev1.Node
	// controlPlaneOnly is true for a single-node, two-node or compact cluster, which has no place for infra nodes.
	controlPlaneOnly bool
}

func groupNodes(s *cluster.Snapshot, components instances) nodeGroups {
	g := nodeGroups{
		all: s.Nodes(), infra: s.NodesWhere(cluster.IsInfra), infraLabelled: s.NodesWhere(ClaimsInfraExemption),
		controlPlaneOnly: s.WhyIncomplete(cluster.Nodes, "") == "" && every(s.Nodes(), cluster.IsControlPlane),
	}
	g.shared = g.findShared(s, components)
	g.infraOrShared = slices.Concat(g.infra, g.shared)
	return g
}

// ClaimsInfraExemption reports whether the node has the infra label and is not part of the control plane.
func ClaimsInfraExemption(n *corev1.Node) bool {
	return cluster.HasInfraLabel(n) && !cluster.IsControlPlane(n)
}

// findShared returns the control-plane and storage nodes that an administrator has pinned a component to.
func (g nodeGroups) findShared(s *cluster.Snapshot, components instances) []*corev1.Node {
	// The more dedicated infra nodes there are, the more evidence is needed. If there are any, a shared node must have a
	// taint for components to tolerate. If there are enough, a component must also be running on the shared node.
	candidates := lists.Filter(g.all, func(n *corev1.Node) bool {
		return cluster.HasInfraLabel(n) && !cluster.IsInfra(n) && (len(g.infra) == 0 ||
			isTainted(n) && (len(g.infra) < pool.DefaultReplicas || len(components.namesOf(s, drain.Pods(s, n.Name))) > 0))
	})
	if len(candidates) == 0 || g.controlPlaneOnly {
		return nil
	}
	var pinned []NodeConstraints
	for _, in := range components {
		for i, field := range in.PlacementFields {
			p, workloads := in.placements[i], field.ExistingWorkloads(s)
			if in.Agent || len(p.Selector) == 0 || !in.layout.Manage && !p.PinnedToInfra() {
				continue
			}
			if len(workloads) == 0 {
				pinned = append(pinned, configuredConstraints(field, p))
			}
			for _, w := range workloads {
				pinned = append(pinned, workloadConstraints(s, w))
			}
		}
	}
	pinned = lists.Filter(pinned, func(nc NodeConstraints) bool { return every(lists.Filter(g.all, nc.Allows), cluster.HasInfraLabel) })
	return lists.Filter(candidates, func(n *corev1.Node) bool {
		return slices.ContainsFunc(pinned, func(nc NodeConstraints) bool { return nc.Allows(n) })
	})
}

// isPinnedTo reports whether a pod selects at least one of the nodes, and is eligible for no other node.
func (g nodeGroups) isPinnedTo(nodes []*corev1.Node, nc NodeConstraints) bool {
	return slices.ContainsFunc(nodes, nc.Selects) &&
		every(g.all, func(n *corev1.Node) bool { return !nc.Allows(n) || slices.Contains(nodes, n) })
}

// requestsInfra reports whether a pod selects the infra role, or selects only infra nodes by other labels.
func (g nodeGroups) requestsInfra(nc NodeConstraints) bool {
	if nc.spec.NodeSelector == nil && nc.spec.Affinity == nil {
		return false
	}
	return component.Placement{Selector: nc.spec.NodeSelector}.PinnedToInfra() ||
		slices.ContainsFunc(g.infra, nc.Selects) && every(g.all, func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) || !nc.Selects(n) })
}

// ofPool returns the nodes of the named pool. If there are none, it returns infraOrShared.
func (g nodeGroups) ofPool(name string) []*corev1.Node {
	members := lists.Filter(g.infraOrShared, func(n *corev1.Node) bool { return n.Labels[v1alpha1.PoolLabel] == name })
	if name == "" || len(members) == 0 {
		return g.infraOrShared
	}
	return members
}

// isReserved reports whether the node is set aside for components or for storage.
func isReserved(n *corev1.Node) bool {
	return !cluster.IsControlPlane(n) && (cluster.HasInfraLabel(n) || cluster.IsStorage(n) && isTainted(n))
}

// acceptsApplications reports whether the node is meant for applications and has no taint that keeps them off.
func acceptsApplications(n *corev1.Node) bool {
	return !isReserved(n) && !isTainted(n) && !cluster.IsWindows(n)
}

// InfraRoleShared is informational, because sharing nodes is supported.
var InfraRoleShared = finding.Rule{
	Name: "infra-role-shared", Severity: finding.Info,
	Summary: "Control-plane or storage nodes also serve as infra nodes.",
	Explanation: "Components can run on control-plane or storage nodes that have the infra label, and the other rules then count " +
		"those nodes as infra nodes. Routers and Prometheus compete there with etcd or Ceph for memory, disk and network, so " +
		"oc-infra never moves a component to such a node. The rule skips a cluster that has only control-plane nodes.",
}

func checkSharedNodes(c *check) {
	if !c.require(cluster.Nodes) || c.nodes.controlPlaneOnly {
		return
	}
	if slices.ContainsFunc(c.nodes.infraLabelled, cluster.IsStorage) {
		c.require(cluster.Pods)
		for _, in := range lists.Filter(c.instances, c.requirePlacement) {
			c.requireWorkloads(in.PlacementFields...)
		}
	}
	var messages []string
	describe := func(format string, nodes []*corev1.Node) {
		if len(nodes) > 0 {
			messages = append(messages, fmt.Sprintf(format, nodeNames(nodes)))
		}
	}
	masters := lists.Filter(c.NodesWhere(cluster.IsControlPlane), cluster.HasInfraLabel)
	describe("The infra role is on control-plane nodes (%s), where components compete with etcd and the API server.", masters)
	describe("No taint keeps applications off %s, so the infra label gives no exemption there.", lists.Filter(masters, not(isTainted)))
	describe("The platform's components share %s with Data Foundation.", lists.Filter(c.nodes.shared, not(cluster.IsControlPlane)))
	if len(messages) > 0 {
		fix := advise("No action is needed while these nodes have enough resources. Otherwise, add dedicated infra nodes.")
		c.report(wholeCluster, fix, "%s", strings.Join(messages, " "))
	}
}
