package machineset

import (
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Model is a prediction of a node that does not exist yet.
type Model struct {
	Node *corev1.Node
	// CSINode has the drivers of the template node. It is nil if the template node's CSINode was not seen.
	CSINode *storagev1.CSINode
	// TemplateNode names the existing node that the prediction is based on. It is empty if the cluster has no worker.
	TemplateNode string
	// SizeUnknown means that CPU and memory are merely copied from the template node, or absent if there is none.
	SizeUnknown bool
}

const (
	betaOS   = "beta.kubernetes.io/os"
	betaArch = "beta.kubernetes.io/arch"
)

var (
	systemLabels   = []string{corev1.LabelOSStable, betaOS, corev1.LabelArchStable, betaArch, "node.openshift.io/os_id"}
	topologyLabels = []string{
		corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone,
	}
)

// ModelNode predicts the Ready node that a MachineSet would create. The MachineSet need not exist yet.
func ModelNode(s *cluster.Snapshot, set *machinev1.MachineSet, name string) Model {
	p, _ := providerSpecOf(set)
	zone, arch := Zone(s, set), archOf(set, p)
	sameLocation := nodesInSameLocation(s, p)
	templateNode := findTemplateNode(s, s.NodesOf(s.MachinesOf(set.Name)...), sameLocation, zone, arch)

	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "linux"}},
		Spec:       corev1.NodeSpec{Taints: slices.Clone(set.Spec.Template.Spec.Taints)},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	m := Model{Node: n, TemplateNode: templateNode.Name, CSINode: modelCSINode(s, templateNode.Name, name)}

	maps.Copy(n.Labels, automaticLabels(s, templateNode, name))
	// If the MachineSet's zone is unknown, the template node's zone is kept only for the same location or a one-zone cluster.
	keepZone := zone == "" && (slices.Contains(sameLocation, templateNode) || len(cluster.Zones(s.Nodes())) <= 1)
	if cluster.Zone(templateNode) != zone && !keepZone {
		setZoneLabels(s, n, zone)
	}
	setLabels(n, arch, corev1.LabelArchStable, betaArch)
	setLabels(n, p.spec.text(p.instanceType), corev1.LabelInstanceTypeStable, corev1.LabelInstanceType)
	n.Labels[corev1.LabelHostname], n.Labels[cluster.WorkerRole] = name, ""
	maps.Copy(n.Labels, set.Spec.Template.Spec.Labels)

	n.Status.NodeInfo.OperatingSystem = n.Labels[corev1.LabelOSStable]
	n.Status.NodeInfo.Architecture = n.Labels[corev1.LabelArchStable]
	m.SizeUnknown = !modelResources(s, set, p, templateNode, &n.Status)
	return m
}

// findTemplateNode returns the worker that is most like the MachineSet's next node, or an empty Node.
func findTemplateNode(s *cluster.Snapshot, ownNodes, sameLocation []*corev1.Node, zone, arch string) *corev1.Node {
	candidates := s.NodesWhere(func(n *corev1.Node) bool {
		return slices.Contains(ownNodes, n) || !cluster.IsControlPlane(n) && !cluster.IsWindows(n) && !isEdge(n)
	})
	if len(candidates) == 0 {
		candidates = s.NodesWhere(func(n *corev1.Node) bool {
			return cluster.IsControlPlane(n) && cluster.HasLabel(n, cluster.WorkerRole)
		})
	}
	if len(candidates) == 0 {
		return &corev1.Node{}
	}
	// A node that is still joining lacks the labels of its CSI drivers, so readiness matters most.
	return preferredNode(candidates,
		cluster.NodeReady,
		func(n *corev1.Node) bool { return slices.Contains(ownNodes, n) },
		func(n *corev1.Node) bool { return slices.Contains(sameLocation, n) },
		func(n *corev1.Node) bool { return cluster.Zone(n) == zone },
		func(n *corev1.Node) bool { return n.Labels[corev1.LabelArchStable] == arch },
		func(n *corev1.Node) bool { return !hasGPU(n) && !cluster.IsStorage(n) },
	)
}

// preferredNode narrows a non-empty list by each preference in turn, and skips the preferences that no node meets.
func preferredNode(nodes []*corev1.Node, preferences ...func(*corev1.Node) bool) *corev1.Node {
	for _, preference := range preferences {
		if matching := lists.Filter(nodes, preference); len(matching) > 0 {
			nodes = matching
		}
	}
	return nodes[0]
}

// automaticLabels returns the labels that the kubelet, the cloud provider and CSI drivers gave the template node,
// adjusted for a new node with this name.
func automaticLabels(s *cluster.Snapshot, templateNode *corev1.Node, name string) map[string]string {
	keys := slices.Concat(systemLabels, topologyLabels, csiTopologyKeys(s, templateNode))
	labels := map[string]string{}
	for key, value := range templateNode.Labels {
		if !slices.Contains(keys, key) {
			continue
		}
		// A CSI driver for local volumes uses the node's name as the topology value.
		if value == templateNode.Name || value != "" && value == templateNode.Labels[corev1.LabelHostname] {
			value = name
		}
		labels[key] = value
	}
	return labels
}

func csiTopologyKeys(s *cluster.Snapshot, n *corev1.Node) []string {
	if csi := cluster.Get[*storagev1.CSINode](s, cluster.CSINodes, "", n.Name); csi != nil {
		return lists.FlatMap(csi.Spec.Drivers, func(d storagev1.CSINodeDriver) []string { return d.TopologyKeys })
	}
	// Without the CSINode, recognize the topology keys by the naming convention of CSI drivers.
	var keys []string
	for key := range n.Labels {
		domain, _, _ := strings.Cut(key, "/")
		if strings.HasPrefix(domain, "topology.") && (strings.Contains(domain, "csi") || domain == "topology.gke.io") {
			keys = append(keys, key)
		}
	}
	return keys
}

// setZoneLabels changes a node's topology labels to another zone, or removes them if zone is "". It takes the values
// from an existing node in that zone, if there is one.
func setZoneLabels(s *cluster.Snapshot, n *corev1.Node, zone string) {
	old := cluster.Zone(n)
	nodeInZone := &corev1.Node{}
	if nodes := s.NodesWhere(func(n *corev1.Node) bool { return zone != "" && cluster.Zone(n) == zone }); len(nodes) > 0 {
		nodeInZone = nodes[0]
	}
	for key, value := range n.Labels {
		switch {
		case slices.Contains(systemLabels, key), value == n.Name:
		case cluster.HasLabel(nodeInZone, key):
			n.Labels[key] = nodeInZone.Labels[key]
		case value == old && zone != "":
			n.Labels[key] = zone
		case value == old, strings.Contains(key, "zone"):
			delete(n.Labels, key)
		}
	}
	setLabels(n, zone, corev1.LabelTopologyZone)
}

func setLabels(n *corev1.Node, value string, keys ...string) {
	for _, key := range keys {
		if value != "" {
			n.Labels[key] = value
		}
	}
}

func modelCSINode(s *cluster.Snapshot, templateNode, name string) *storagev1.CSINode {
	from := cluster.Get[*storagev1.CSINode](s, cluster.CSINodes, "", templateNode)
	if from == nil {
		return nil
	}
	csi := &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *from.Spec.DeepCopy()}
	csi.SetGroupVersionKind(cluster.CSINodes.GroupVersionKind)
	for i := range csi.Spec.Drivers {
		csi.Spec.Drivers[i].NodeID = name
	}
	return csi
}

// These are the reserved resources and the pod limit of a node with OpenShift's default kubelet settings.
const (
	reservedMilliCPU = 500
	reservedMemory   = 1124 * mebibyte
	maxPods          = 250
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
	cpuReserved, memoryReserved := int64(reservedMilliCPU), int64(reservedMemory)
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

func sameSize(s *cluster.Snapshot, p providerSpec, n *corev1.Node) bool {
	name := p.spec.text(p.instanceType)
	hasName := func(label string) bool { return name != "" && strings.EqualFold(name, n.Labels[label]) }
	if hasName(corev1.LabelInstanceTypeStable) || hasName(corev1.LabelInstanceType) {
		return true
	}
	return slices.ContainsFunc(p.sizeFields(), p.spec.has) && p.sameValues(providerSpecOfNode(s, n), p.sizeFields())
}

// providerSpecOfNode prefers the Machine's providerSpec, because the MachineSet's may have changed since.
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
	if i := p.currentInstanceType(); i.cpus > 0 {
		return i.cpus, i.memory
	}
	// The provider's controller sets these annotations on an existing MachineSet.
	return intOrZero(set.Annotations[machinePrefix+"vCPU"]), intOrZero(set.Annotations[machinePrefix+"memoryMb"]) * mebibyte
}

// standardResources leaves out huge pages and devices, which are configured for individual nodes.
func standardResources(from corev1.ResourceList) corev1.ResourceList {
	list := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(maxPods, resource.DecimalSI)}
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
