package result

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/adoption"
	"github.com/infranodes/oc-infra/internal/overview"
)

// StarterLayout is what the init command proposes for an OpenShift 4 cluster.
type StarterLayout struct {
	Cluster overview.Identity
	// Recorded is the layout that was last applied. If it has pools, they are printed and no pool is proposed.
	Recorded v1alpha1.InfraLayoutSpec
	// WhyNoMachines says why Machines cannot be created, or is "". Adoption then proposes the workers to use.
	WhyNoMachines string
	Adoption      adoption.Proposal
	// UseExisting is true if the pool consists of the infra nodes that the cluster already has.
	UseExisting   bool
	ExistingNodes []string
	// Replicas, Zones and Size describe the new Machines, if the pool uses neither workers nor existing infra nodes.
	Replicas *int32
	Zones    []string
	Size     v1alpha1.Size
	// SizeReason says why Size is the default.
	SizeReason string
	Taints     []corev1.Taint
	// KeepsSelector is true if the cluster's default node selector already isolates the infra nodes.
	KeepsSelector bool
	// StorageNodes would form a pool with the purpose Storage.
	StorageNodes []string
	// DefaultComponents and OptionalComponents are installed, but Recorded does not name them. A default component moves
	// to the infra nodes anyway. An optional component moves only if the layout names it.
	DefaultComponents, OptionalComponents []string
}

// ReplacementLayout is what the init command proposes for the OpenShift 4 cluster that replaces an OpenShift 3 cluster.
type ReplacementLayout struct {
	Cluster    overview.Identity
	InfraHosts []string
	// Unknown says why InfraHosts may be incomplete.
	Unknown  string
	Replicas int
	// Zones are the cloud zones of the InfraHosts.
	Zones []string
	// Components are the OpenShift 4 components that replace the installed ones.
	Components []string
	// RouterShards each need an IngressController.
	RouterShards []string
	GlusterHosts int
}
