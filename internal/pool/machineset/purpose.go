package machineset

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// WhySpecialPurpose says why a node is a poor choice for an infra node, such as "it has GPUs", or returns "".
func WhySpecialPurpose(n *corev1.Node) string {
	switch {
	case isEdge(n):
		return "it is in an edge zone"
	case hasGPU(n):
		return "it has GPUs"
	case cluster.HasLabel(n, machinePrefix+"interruptible-instance"):
		return "it is a spot instance, which the cloud may take back"
	}
	return ""
}
