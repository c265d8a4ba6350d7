package cluster

import (
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/lists"
)

// The label that names a Machine's MachineSet, and the annotation that names a Node's Machine.
const (
	MachineSetLabel   = "machine.openshift.io/cluster-api-machineset"
	MachineAnnotation = "machine.openshift.io/machine"
)

// DeleteMachineAnnotation on a Machine makes its MachineSet delete that Machine first when the MachineSet is scaled down.
const DeleteMachineAnnotation = "machine.openshift.io/delete-machine"

// MachineSets returns every MachineSet, sorted by name.
func (s *Snapshot) MachineSets() []*machinev1.MachineSet {
	return List[*machinev1.MachineSet](s, MachineSets)
}

// MachineSet returns the named MachineSet, or nil.
func (s *Snapshot) MachineSet(name string) *machinev1.MachineSet {
	return Get[*machinev1.MachineSet](s, MachineSets, MachineNamespace, name)
}

// MachinesOf returns the Machines of the named MachineSet, except those that are being deleted.
func (s *Snapshot) MachinesOf(set string) []*machinev1.Machine {
	return slices.DeleteFunc(List[*machinev1.Machine](s, Machines), func(m *machinev1.Machine) bool {
		return m.DeletionTimestamp != nil || MachineSetName(m) != set
	})
}

// MachineSetName returns the name of a Machine's MachineSet, or "".
func MachineSetName(m *machinev1.Machine) string {
	if owner := metav1.GetControllerOfNoCopy(m); owner != nil && owner.Kind == MachineSets.Kind {
		return owner.Name
	}
	return m.Labels[MachineSetLabel]
}

// NodeOf returns a Machine's node, or nil.
func (s *Snapshot) NodeOf(m *machinev1.Machine) *corev1.Node {
	if m.Status.NodeRef == nil {
		return nil
	}
	return s.Node(m.Status.NodeRef.Name)
}

// NodesOf returns the nodes of those Machines that have one.
func (s *Snapshot) NodesOf(machines ...*machinev1.Machine) []*corev1.Node {
	return lists.Filter(lists.Map(machines, s.NodeOf), func(n *corev1.Node) bool { return n != nil })
}

// MachineOf returns a node's Machine, or nil.
func (s *Snapshot) MachineOf(n *corev1.Node) *machinev1.Machine {
	namespace, name, _ := strings.Cut(n.Annotations[MachineAnnotation], "/")
	return Get[*machinev1.Machine](s, Machines, namespace, name)
}

// IsClusterAPIOnly reports whether a node comes from a Cluster API Machine in this cluster, and the Machine API has no copy of
// that Machine. The nodes of a hosted cluster do not count, because their Machines are on the management cluster.
func IsClusterAPIOnly(s *Snapshot, n *corev1.Node) bool {
	return n.Annotations["cluster.x-k8s.io/machine"] != "" && s.MachineOf(n) == nil && s.Topology().Shape != Hosted
}

// NodeFromSpec returns a Node that has only the labels and taints that a Machine with this spec gives to its node.
func NodeFromSpec(spec machinev1.MachineSpec) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: spec.Labels}, Spec: corev1.NodeSpec{Taints: spec.Taints}}
}

// TemplateNode returns a Node that has only the labels and taints of a MachineSet's template.
func TemplateNode(set *machinev1.MachineSet) *corev1.Node {
	return NodeFromSpec(set.Spec.Template.Spec)
}
