package machineset

import (
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// What a node with OpenShift's default kubelet settings keeps from pods, and how many it takes.
const (
	reservedMilliCPU = 500
	reservedMemory   = 1124 * mebibyte
	maxPods          = 250
)

// visibleMemory is the percentage of a machine's memory that we expect firmware and kernel to leave, on the low side.
const visibleMemory = 95

// modelResources fills in capacity and allocatable, and reports whether CPU and memory are the set's own.
func modelResources(s *cluster.Snapshot, set *machinev1.MachineSet, p provider, like *corev1.Node, status *corev1.NodeStatus) bool {
	twins := s.NodesWhere(func(n *corev1.Node) bool { return !n.Status.Allocatable.Cpu().IsZero() && sameSize(s, p, n) })
	if len(twins) > 0 {
		like = best(twins, func(n *corev1.Node) bool { return n == like }, func(n *corev1.Node) bool { return !cluster.IsControlPlane(n) })
	}
	status.Capacity, status.Allocatable = builtIn(like.Status.Capacity), builtIn(like.Status.Allocatable)
	scaleDisk(status, p, providerOfNode(s, like))
	if len(twins) > 0 {
		return true
	}
	cpus, memory := nominal(set, p)
	if cpus <= 0 || memory <= 0 {
		return false
	}
	cpuKept, memoryKept := int64(reservedMilliCPU), int64(reservedMemory)
	if !status.Capacity.Cpu().IsZero() && !status.Allocatable.Cpu().IsZero() {
		cpuKept = status.Capacity.Cpu().MilliValue() - status.Allocatable.Cpu().MilliValue()
		memoryKept = status.Capacity.Memory().Value() - status.Allocatable.Memory().Value()
	}
	memory = memory / mebibyte * visibleMemory / 100 * mebibyte
	status.Capacity[corev1.ResourceCPU] = *resource.NewQuantity(cpus, resource.DecimalSI)
	status.Capacity[corev1.ResourceMemory] = *resource.NewQuantity(memory, resource.BinarySI)
	status.Allocatable[corev1.ResourceCPU] = *resource.NewMilliQuantity(max(0, cpus*1000-cpuKept), resource.DecimalSI)
	status.Allocatable[corev1.ResourceMemory] = *resource.NewQuantity(max(0, memory-memoryKept), resource.BinarySI)
	return true
}

func sameSize(s *cluster.Snapshot, p provider, n *corev1.Node) bool {
	if name := p.spec.text(p.instanceType); name != "" &&
		(strings.EqualFold(name, n.Labels[corev1.LabelInstanceTypeStable]) || strings.EqualFold(name, n.Labels[corev1.LabelInstanceType])) {
		return true
	}
	return slices.ContainsFunc(p.sizeFields(), p.spec.has) && p.agrees(providerOfNode(s, n), p.sizeFields())
}

// providerOfNode prefers the Machine's providerSpec, because its set's may have changed since.
func providerOfNode(s *cluster.Snapshot, n *corev1.Node) provider {
	m := s.MachineOf(n)
	if m == nil {
		return provider{}
	}
	p, err := decode(m.Spec.ProviderSpec)
	if set := s.MachineSet(cluster.MachineSetName(m)); err != nil && set != nil {
		p, _ = providerOf(set)
	}
	return p
}

// nominal returns the CPUs and bytes of memory that the set asks for, or zeros.
func nominal(set *machinev1.MachineSet, p provider) (cpus, memory int64) {
	name := p.spec.text(p.instanceType)
	if q := p.memory.read(p.spec); q != nil && name == "" {
		return p.cpuCount() * max(1, p.threads), q.Value()
	}
	if i := p.instanceNamed(name); i.cpus > 0 {
		return i.cpus, i.memory
	}
	// The provider's controller notes these on a set that exists.
	return digits(set.Annotations[machinePrefix+"vCPU"]), digits(set.Annotations[machinePrefix+"memoryMb"]) * mebibyte
}

// builtIn leaves out huge pages and devices, which someone set up for that node.
func builtIn(from corev1.ResourceList) corev1.ResourceList {
	list := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(maxPods, resource.DecimalSI)}
	for name, q := range from {
		if !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			list[name] = q.DeepCopy()
		}
	}
	return list
}

func scaleDisk(status *corev1.NodeStatus, p, from provider) {
	want, have := p.disk.read(p.spec), from.disk.read(from.spec)
	if want == nil || have == nil || want.Equal(*have) {
		return
	}
	ratio := want.AsApproximateFloat64() / have.AsApproximateFloat64()
	for _, list := range []corev1.ResourceList{status.Capacity, status.Allocatable} {
		if q, ok := list[corev1.ResourceEphemeralStorage]; ok {
			list[corev1.ResourceEphemeralStorage] = *resource.NewQuantity(int64(q.AsApproximateFloat64()*ratio), resource.BinarySI)
		}
	}
}
