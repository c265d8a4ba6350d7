package cluster

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Topology is the type of a cluster, which determines who may change its nodes.
type Topology struct {
	Shape   Shape   `json:"shape"`
	Service Service `json:"service,omitempty"`
}

// Shape is how a cluster's control plane is built.
type Shape string

// The shapes. A SingleNode or TwoNode cluster may have had workers added. A Compact cluster has no workers.
const (
	Standard   Shape = "standard"
	SingleNode Shape = "single-node"
	TwoNode    Shape = "two-node"
	Compact    Shape = "compact"
	Hosted     Shape = "hosted"
)

// Service is a managed offering, or "" for a self-managed cluster.
type Service string

// The managed offerings.
const (
	ROSA Service = "ROSA"
	OSD  Service = "OSD"
	ARO  Service = "ARO"
)

// Topology detects the type of the cluster.
func (s *Snapshot) Topology() Topology {
	return Topology{Shape: detectShape(s), Service: detectService(s)}
}

func detectShape(s *Snapshot) Shape {
	switch s.Infrastructure().ControlPlaneTopology {
	case configv1.ExternalTopologyMode:
		return Hosted
	case configv1.SingleReplicaTopologyMode:
		return SingleNode
	case configv1.DualReplicaTopologyMode, configv1.HighlyAvailableArbiterMode:
		return TwoNode
	}
	// No field identifies a compact cluster, and ControlPlaneTopology is set only at installation, so count the nodes too.
	nodes := s.Nodes()
	switch {
	case slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return HasLabel(n, NodePoolLabel) }):
		return Hosted
	case len(nodes) == 0 || slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return !IsControlPlane(n) }):
		return Standard
	case slices.ContainsFunc(s.MachineSets(), func(set *machinev1.MachineSet) bool { return ptr.Deref(set.Spec.Replicas, 1) > 0 }):
		return Standard // The cluster has workers that have not joined yet.
	case len(nodes) == 1:
		return SingleNode
	case len(nodes) == 2:
		return TwoNode
	}
	return Compact
}

func detectService(s *Snapshot) Service {
	var tags []configv1.AWSResourceTag
	if status := s.Infrastructure().PlatformStatus; status != nil && status.AWS != nil {
		tags = status.AWS.ResourceTags
	}
	switch {
	case slices.Contains(tags, configv1.AWSResourceTag{Key: "red-hat-clustertype", Value: "rosa"}):
		return ROSA
	case slices.Contains(tags, configv1.AWSResourceTag{Key: "red-hat-managed", Value: "true"}),
		s.Namespace("openshift-backplane") != nil, s.Namespace("dedicated-admin") != nil:
		return OSD
	case s.Namespace("openshift-azure-operator") != nil, s.Get(ClusterOperators.Ref("", "aro")) != nil:
		return ARO
	}
	return ""
}

// HasManagedInfraNodes reports whether Red Hat runs the cluster's infra nodes. A managed cluster with a hosted control plane has
// no infra nodes.
func (t Topology) HasManagedInfraNodes() bool {
	return (t.Service == ROSA || t.Service == OSD) && t.Shape != Hosted
}
