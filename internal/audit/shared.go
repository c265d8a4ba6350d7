package audit

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/pool"
)

// InfraRoleShared remarks on nodes that serve as infra nodes besides their own purpose.
var InfraRoleShared = finding.Rule{
	Name: "infra-role-shared", Severity: finding.Info,
	Summary: "Control-plane or storage nodes also serve as infra nodes.",
	Explanation: "Components can run on control-plane or storage nodes that have the infra label, and other rules then count " +
		"those nodes as infra nodes. But routers and Prometheus compete there with etcd or Ceph for memory, disk and " +
		"network, and oc infra moves no component to such nodes. A cluster that has only control-plane nodes is not checked.",
}

func infraRoleShared(c *check) {
	if !c.sees(cluster.Nodes) || c.controlPlaneOnly() {
		return
	}
	masters := filter.Where(c.nodes, func(n *corev1.Node) bool { return cluster.IsControlPlane(n) && cluster.HasInfraLabel(n) })
	if slices.ContainsFunc(c.labelled, cluster.IsStorage) {
		c.sees(cluster.Pods)
		for _, in := range c.instances {
			if c.readable(in) {
				for _, part := range in.PlacementFields {
					c.seesWorkloads(part)
				}
			}
		}
	}
	var remarks []string
	if len(masters) > 0 {
		remarks = append(remarks, fmt.Sprintf("The infra role is on control-plane nodes (%s), where components compete with etcd and the API server.", nodeNames(masters)))
	}
	if open := filter.Where(masters, func(n *corev1.Node) bool { return !tainted(n) }); len(open) > 0 {
		remarks = append(remarks, fmt.Sprintf("The label does not exempt %s, which no taint closes to applications.", nodeNames(open)))
	}
	if storage := filter.Where(c.shared, func(n *corev1.Node) bool { return !cluster.IsControlPlane(n) }); len(storage) > 0 {
		remarks = append(remarks, fmt.Sprintf("The platform's components share %s with Data Foundation.", nodeNames(storage)))
	}
	if len(remarks) > 0 {
		c.report(wholeCluster, strings.Join(remarks, " "), "Nothing is needed while these nodes have room for both. Otherwise give the components nodes of their own.")
	}
}

// sharedNodes returns the control-plane and storage nodes to which the cluster's owner has pinned a component.
func (s *subject) sharedNodes() []*corev1.Node {
	candidates := filter.Where(s.nodes, s.mayBeShared)
	if len(candidates) == 0 || s.controlPlaneOnly() {
		return nil
	}
	var pins []NodeConstraints
	for _, in := range filter.Where(s.instances, func(in instance) bool { return !in.Agent }) {
		for i, part := range in.PlacementFields {
			p, running := in.placements[i], part.ExistingWorkloads(s.Snapshot)
			if p.Selector == nil || !in.wish.Manage && !p.PinnedToInfra() {
				continue
			}
			if len(running) == 0 {
				pins = append(pins, placementReach(part, p))
			}
			for _, w := range running {
				pins = append(pins, s.reachOf(w))
			}
		}
	}
	pins = filter.Where(pins, func(r NodeConstraints) bool {
		return !slices.ContainsFunc(s.nodes, func(n *corev1.Node) bool { return !cluster.HasInfraLabel(n) && r.Allows(n) })
	})
	return filter.Where(candidates, func(n *corev1.Node) bool {
		return slices.ContainsFunc(pins, func(r NodeConstraints) bool { return r.Allows(n) })
	})
}

// mayBeShared asks for more evidence the more dedicated infra nodes there are. Beside some, a node must have a taint for
// components to tolerate. Beside enough of them, a component must also run on it.
func (s *subject) mayBeShared(n *corev1.Node) bool {
	if !cluster.HasInfraLabel(n) || cluster.IsInfra(n) {
		return false
	}
	return len(s.infra) == 0 || tainted(n) && (len(s.infra) < pool.DefaultReplicas || len(s.componentsOf(s.movable(n))) > 0)
}

// componentsOf names the component instances, agents aside, to which pods belong.
func (s *subject) componentsOf(pods []*corev1.Pod) []string {
	var names []string
	for _, pod := range pods {
		for _, in := range s.instances {
			if !in.Agent && slices.ContainsFunc(in.PlacementFields, func(part component.PlacementField) bool { return slices.Contains(part.Workloads, s.Owner(pod)) }) {
				names = filter.AppendNew(names, in.Name)
			}
		}
	}
	return names
}

// placementReach is where a part's pods may go, by its component's settings alone.
func placementReach(part component.PlacementField, p component.Placement) NodeConstraints {
	reach := NodeConstraints{spec: corev1.PodSpec{NodeSelector: p.Selector, Tolerations: p.Tolerations}}
	if len(p.Tolerations) == 0 {
		reach.spec.Tolerations = part.DefaultTolerations
	}
	return reach
}

// pinnedToHosts is pinned for a cluster that may have shared nodes.
func (s *subject) pinnedToHosts(r NodeConstraints) bool {
	return slices.ContainsFunc(s.hosts, r.Selects) &&
		!slices.ContainsFunc(s.nodes, func(n *corev1.Node) bool { return r.Allows(n) && !slices.Contains(s.hosts, n) })
}
