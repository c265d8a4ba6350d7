package machineset

import (
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// These are the reserved resources and the pod limit of a node with OpenShift's default kubelet settings.
const (
	defaultReservedMilliCPU = 500
	defaultReservedMemory   = 1124 * mebibyte
	defaultMaxPods          = 250
)

// usableMemoryPercent is a low estimate of how much of a machine's memory the firmware and the kernel leave.
const usableMemoryPercent = 95

// modelResources fills in capacity and allocatable. It returns false if it could not find out the CPU and memory of
// the MachineSet's nodes, and used those of the template node.
func modelResources(s *cluster.Snapshot, set *machinev1.MachineSet, p providerSpec, templateNode *corev1.Node,
	status *corev1.NodeStatus) bool {
	sameSizeNodes := s.NodesWhere(func(n *corev1.Node) bool { return !n.Status.Allocatable.Cpu().IsZero() && sameSize(s, p, n) })
	if len(sameSizeNodes) > 0 {
		templateNode = preferredNode(sameSizeNodes,
			func(n *corev1.Node) bool { return n == templateNode },
			func(n *corev1.Node) bool { return !cluster.IsControlPlane(n) })
	}
	status.Capacity = standardResources(templateNode.Status.Capacity)
	status.Allocatable = standardResources(templateNode.Status.Allocatable)
	scaleDisk(status, p, providerSpecOfNode(s, templateNode))
	if len(sameSizeNodes) > 0 {
		return true
	}
	cpus, memory := requestedSize(set, p)
	return setResources(status, cpus, memory)
}

// setResources gives a node another size, and keeps what the system reserves. It returns false if the size is not known.
func setResources(status *corev1.NodeStatus, cpus, memory int64) bool {
	if cpus <= 0 || memory <= 0 {
		return false
	}
	cpuReserved, memoryReserved := int64(defaultReservedMilliCPU), int64(defaultReservedMemory)
	if !status.Capacity.Cpu().IsZero() && !status.Allocatable.Cpu().IsZero() {
		cpuReserved = status.Capacity.Cpu().MilliValue() - status.Allocatable.Cpu().MilliValue()
		memoryReserved = status.Capacity.Memory().Value() - status.Allocatable.Memory().Value()
	}
	memory = memory / mebibyte * usableMemoryPercent / 100 * mebibyte
	status.Capacity[corev1.ResourceCPU] = *resource.NewQuantity(cpus, resource.DecimalSI)
	status.Capacity[corev1.ResourceMemory] = *resource.NewQuantity(memory, resource.BinarySI)
	status.Allocatable[corev1.ResourceCPU] = *resource.NewMilliQuantity(max(0, cpus*1000-cpuReserved), resource.DecimalSI)
	status.Allocatable[corev1.ResourceMemory] = *resource.NewQuantity(max(0, memory-memoryReserved), resource.BinarySI)
	return true
}

// sameSize reports whether a node has the instance type, or the CPUs and memory, that a providerSpec asks for.
func sameSize(s *cluster.Snapshot, p providerSpec, n *corev1.Node) bool {
	name := p.spec.text(p.instanceType)
	hasName := func(label string) bool { return name != "" && strings.EqualFold(name, n.Labels[label]) }
	if hasName(corev1.LabelInstanceTypeStable) || hasName(corev1.LabelInstanceType) {
		return true
	}
	return slices.ContainsFunc(p.sizeFields(), p.spec.has) && p.sameValues(providerSpecOfNode(s, n), p.sizeFields())
}

// providerSpecOfNode returns the providerSpec that a node was created from. It prefers the Machine's, because the MachineSet's
// may have changed since.
func providerSpecOfNode(s *cluster.Snapshot, n *corev1.Node) providerSpec {
	m := s.MachineOf(n)
	if m == nil {
		return providerSpec{}
	}
	p, err := decodeProviderSpec(m.Spec.ProviderSpec)
	if set := s.MachineSet(cluster.MachineSetName(m)); err != nil && set != nil {
		p, _ = providerSpecOf(set)
	}
	return p
}

// requestedSize returns the CPUs and the bytes of memory that the MachineSet requests, or zeros.
func requestedSize(set *machinev1.MachineSet, p providerSpec) (cpus, memory int64) {
	if q := p.memory.read(p.spec); q != nil && p.spec.text(p.instanceType) == "" {
		return p.cpuCount() * max(1, p.threadsPerCPU), q.Value()
	}
	if info := p.currentInstanceType(); info.cpus > 0 {
		return info.cpus, info.memory
	}
	// The provider's controller sets these annotations on an existing MachineSet.
	return intOrZero(set.Annotations[machinePrefix+"vCPU"]), intOrZero(set.Annotations[machinePrefix+"memoryMb"]) * mebibyte
}

// standardResources copies a node's resources, without huge pages and devices, which are configured for individual nodes.
func standardResources(from corev1.ResourceList) corev1.ResourceList {
	list := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(defaultMaxPods, resource.DecimalSI)}
	for name, q := range from {
		if !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			list[name] = q.DeepCopy()
		}
	}
	return list
}

// scaleDisk scales ephemeral storage by the ratio between the disk sizes of two providerSpecs.
func scaleDisk(status *corev1.NodeStatus, p, from providerSpec) {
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
