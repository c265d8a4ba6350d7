package machineset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// ModelLike predicts a worker that no MachineSet makes. neighbors are the nodes in the same place, and sameSize those of them
// that have the new node's size.
func ModelLike(s *cluster.Snapshot, name string, neighbors, sameSize []*corev1.Node, size v1alpha1.Size) Model {
	template := &corev1.Node{}
	if len(neighbors) > 0 {
		template = preferredNode(neighbors, cluster.NodeReady, func(n *corev1.Node) bool { return slices.Contains(sameSize, n) })
	}
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: automaticLabels(s, template, name)},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}, NodeInfo: template.Status.NodeInfo,
			Capacity: standardResources(template.Status.Capacity), Allocatable: standardResources(template.Status.Allocatable),
		},
	}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	n.Labels[corev1.LabelOSStable], n.Labels[corev1.LabelHostname], n.Labels[cluster.WorkerRole] = "linux", name, ""
	setLabels(n, size.InstanceType, corev1.LabelInstanceTypeStable)
	if len(cluster.Zones(neighbors)) > 1 {
		setZoneLabels(s, n, "")
	}
	m := Model{Node: n, TemplateNode: template.Name, CSINode: modelCSINode(s, template.Name, name)}
	if !slices.Contains(sameSize, template) {
		cpus, memory := resourcesOf(s, size)
		m.SizeUnknown = !setResources(&n.Status, cpus, memory)
	}
	return m
}

// resourcesOf returns the CPUs and the bytes of memory of a size on the cluster's platform, or zeros.
func resourcesOf(s *cluster.Snapshot, size v1alpha1.Size) (cpus, memory int64) {
	if size.Memory != nil {
		return int64(size.CPUs), size.Memory.Value()
	}
	for _, p := range platforms {
		if p.name == string(s.Platform()) {
			info := p.instanceTypeNamed(size.InstanceType)
			return info.cpus, info.memory
		}
	}
	return 0, 0
}
