package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool"
)

// findShared returns the control-plane and storage nodes that an administrator has pinned a component to.
func (g nodeGroups) findShared(s *cluster.Snapshot, components instances) []*corev1.Node {
	candidates := lists.Filter(g.all, func(n *corev1.Node) bool { return g.mayBeShared(s, components, n) })
	if len(candidates) == 0 || g.controlPlaneOnly {
		return nil
	}
	allowsOnlyInfraLabel := func(constraints NodeConstraints) bool {
		return every(lists.Filter(g.all, constraints.Allows), cluster.HasInfraLabel)
	}
	pinned := lists.Filter(componentConstraints(s, components), allowsOnlyInfraLabel)
	return lists.Filter(candidates, func(n *corev1.Node) bool {
		return slices.ContainsFunc(pinned, func(constraints NodeConstraints) bool { return constraints.Allows(n) })
	})
}

// mayBeShared reports whether a control-plane or storage node may be meant to run components. The infra label alone shows that
// only in a cluster without dedicated infra nodes, because a storage node also has the label just to be exempt.
func (g nodeGroups) mayBeShared(s *cluster.Snapshot, components instances, n *corev1.Node) bool {
	switch {
	case !cluster.HasInfraLabel(n) || cluster.IsInfra(n):
		return false
	case len(g.infra) == 0:
		return true
	case !isTainted(n):
		return false // Only a toleration for the node's taint would show that a component is meant to run there.
	case len(g.infra) < pool.DefaultReplicas:
		return true
	}
	// There are enough dedicated infra nodes, so the node counts only if a component already runs on it.
	return len(components.namesOf(s, drain.Pods(s, n.Name))) > 0
}

// componentConstraints returns the constraints of the component workloads that have a node selector and belong on infra nodes.
func componentConstraints(s *cluster.Snapshot, components instances) []NodeConstraints {
	var all []NodeConstraints
	for _, in := range components {
		for i, field := range in.PlacementFields {
			placement := in.placements[i]
			if in.Agent || len(placement.Selector) == 0 || !in.layout.Manage && !placement.PinnedToInfra() {
				continue
			}
			workloads := field.ExistingWorkloads(s)
			if len(workloads) == 0 {
				all = append(all, configuredConstraints(field, placement))
			}
			for _, w := range workloads {
				all = append(all, workloadConstraints(s, w))
			}
		}
	}
	return all
}

// InfraRoleShared finds the control-plane and storage nodes that also serve as infra nodes. That is supported, so the
// finding is informational.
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
