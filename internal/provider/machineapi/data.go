package machineapi

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/provider"
)

// checkMachineData blocks the removal of a Machine whose disks hold data, or whose data could not be checked.
func checkMachineData(ph *draft.Phase, machine *machinev1.Machine) {
	if machine.Status.NodeRef == nil {
		return
	}
	n := ph.Cluster.NodeOf(machine)
	if n == nil {
		// The disks are still there when only the Node object was deleted.
		n = &corev1.Node{}
		n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
		n.Name, n.Labels = machine.Status.NodeRef.Name, map[string]string{corev1.LabelHostname: machine.Status.NodeRef.Name}
	}
	provider.CheckNodeData(ph, n)
}
