package machineset

import (
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Model is a prediction of a node that does not exist yet. It is based on the existing node that is most like it, which is
// called the template node.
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
	zone := Zone(s, set)
	arch := archOf(set, p)
	sameLocation := nodesInSameLocation(s, p)
	ownNodes := s.NodesOf(s.MachinesOf(set.Name)...)
	templateNode := findTemplateNode(s, ownNodes, sameLocation, zone, arch)

	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "linux"}},
		Spec:       corev1.NodeSpec{Taints: slices.Clone(set.Spec.Template.Spec.Taints)},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)

	maps.Copy(n.Labels, automaticLabels(s, templateNode, name))
	// If the MachineSet's zone is unknown, the new node keeps the template node's zone only if both are in the same location, or
	// the cluster has only one zone.
	keepZone := zone == "" && (slices.Contains(sameLocation, templateNode) || len(cluster.Zones(s.Nodes())) <= 1)
	if cluster.Zone(templateNode) != zone && !keepZone {
		setZoneLabels(s, n, zone)
	}
	setLabels(n, arch, corev1.LabelArchStable, betaArch)
	setLabels(n, p.spec.text(p.instanceType), corev1.LabelInstanceTypeStable, corev1.LabelInstanceType)
	n.Labels[corev1.LabelHostname] = name
	n.Labels[cluster.WorkerRole] = ""
	maps.Copy(n.Labels, set.Spec.Template.Spec.Labels)

	n.Status.NodeInfo.OperatingSystem = n.Labels[corev1.LabelOSStable]
	n.Status.NodeInfo.Architecture = n.Labels[corev1.LabelArchStable]
	sizeKnown := modelResources(s, set, p, templateNode, &n.Status)
	return Model{Node: n, TemplateNode: templateNode.Name, CSINode: modelCSINode(s, templateNode.Name, name), SizeUnknown: !sizeKnown}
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
	oldZone := cluster.Zone(n)
	nodeInZone := &corev1.Node{}
	if nodes := s.NodesWhere(func(n *corev1.Node) bool { return zone != "" && cluster.Zone(n) == zone }); len(nodes) > 0 {
		nodeInZone = nodes[0]
	}
	for key, value := range n.Labels {
		switch {
		case slices.Contains(systemLabels, key), value == n.Name:
		case cluster.HasLabel(nodeInZone, key):
			n.Labels[key] = nodeInZone.Labels[key]
		case value == oldZone && zone != "":
			n.Labels[key] = zone
		case value == oldZone, strings.Contains(key, "zone"):
			delete(n.Labels, key)
		}
	}
	setLabels(n, zone, corev1.LabelTopologyZone)
}

// setLabels gives each of the labels a value. It does nothing if the value is "".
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

// ModelFromNeighbors predicts a worker that no MachineSet creates, such as a node of a NodePool. neighbors are the existing nodes in the
// same location, and sameSize are the neighbors that have the new node's size.
func ModelFromNeighbors(s *cluster.Snapshot, name string, neighbors, sameSize []*corev1.Node, size v1alpha1.Size) Model {
	template := &corev1.Node{}
	if len(neighbors) > 0 {
		template = preferredNode(neighbors, cluster.NodeReady, func(n *corev1.Node) bool { return slices.Contains(sameSize, n) })
	}
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: automaticLabels(s, template, name)},
		Status: corev1.NodeStatus{
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			NodeInfo:    template.Status.NodeInfo,
			Capacity:    standardResources(template.Status.Capacity),
			Allocatable: standardResources(template.Status.Allocatable),
		},
	}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	n.Labels[corev1.LabelOSStable] = "linux"
	n.Labels[corev1.LabelHostname] = name
	n.Labels[cluster.WorkerRole] = ""
	setLabels(n, size.InstanceType, corev1.LabelInstanceTypeStable)
	if len(cluster.Zones(neighbors)) > 1 {
		setZoneLabels(s, n, "") // The new node could be in any of these zones.
	}
	m := Model{Node: n, TemplateNode: template.Name, CSINode: modelCSINode(s, template.Name, name)}
	if !slices.Contains(sameSize, template) {
		cpus, memory := resourcesOf(s, size)
		m.SizeUnknown = !setResources(&n.Status, cpus, memory)
	}
	return m
}
