package audit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/lists"
)

// nodeGroups sorts the cluster's nodes by their purpose.
type nodeGroups struct {
	all []*corev1.Node
	// infra are the dedicated infra nodes.
	infra []*corev1.Node
	// infraLabelled are the infra nodes and the storage nodes that have the infra label. Both claim the subscription exemption.
	infraLabelled []*corev1.Node
	// shared are the control-plane and storage nodes that also serve as infra nodes.
	shared []*corev1.Node
	// infraOrShared are all the nodes that components are meant to run on.
	infraOrShared []*corev1.Node
	// controlPlaneOnly is true for a single-node, two-node or compact cluster, which has no place for infra nodes.
	controlPlaneOnly bool
}

func groupNodes(s *cluster.Snapshot, components instances) nodeGroups {
	g := nodeGroups{
		all:              s.Nodes(),
		infra:            s.NodesWhere(cluster.IsInfra),
		infraLabelled:    s.NodesWhere(ClaimsInfraExemption),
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

// isPinnedTo reports whether a pod selects at least one of the nodes, and is eligible for no other node.
func (g nodeGroups) isPinnedTo(nodes []*corev1.Node, constraints NodeConstraints) bool {
	return slices.ContainsFunc(nodes, constraints.Selects) &&
		every(g.all, func(n *corev1.Node) bool { return !constraints.Allows(n) || slices.Contains(nodes, n) })
}

// pinnedPodsOn returns the pods that a drain of the nodes would evict, and that can run only on dedicated infra nodes.
func (g nodeGroups) pinnedPodsOn(s *cluster.Snapshot, nodes ...*corev1.Node) []*corev1.Pod {
	var pinned []*corev1.Pod
	for _, n := range nodes {
		for _, pod := range drain.Pods(s, n.Name) {
			if g.isPinnedTo(g.infra, NodeConstraintsOf(s, pod.Namespace, &pod.Spec)) {
				pinned = append(pinned, pod)
			}
		}
	}
	return pinned
}

// requestsInfra reports whether a pod selects the infra role, or selects only infra nodes by other labels.
func (g nodeGroups) requestsInfra(constraints NodeConstraints) bool {
	if constraints.spec.NodeSelector == nil && constraints.spec.Affinity == nil {
		return false
	}
	return component.Placement{Selector: constraints.spec.NodeSelector}.PinnedToInfra() ||
		slices.ContainsFunc(g.infra, constraints.Selects) && every(g.all, func(n *corev1.Node) bool { return cluster.HasInfraLabel(n) || !constraints.Selects(n) })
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
