package machineset

import (
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Model is a node that does not exist yet.
type Model struct {
	Node *corev1.Node
	// CSINode has the sibling's drivers. It is nil if the sibling's was not seen.
	CSINode *storagev1.CSINode
	// Like names the sibling that the node is modeled on, or is empty if the cluster has no worker.
	TemplateNode string
	// SizeUnknown means that the node's CPU and memory are only the sibling's, or absent without one.
	SizeUnknown bool
}

const (
	betaOS   = "beta.kubernetes.io/os"
	betaArch = "beta.kubernetes.io/arch"
)

var (
	systemLabels   = []string{corev1.LabelOSStable, betaOS, corev1.LabelArchStable, betaArch, "node.openshift.io/os_id"}
	topologyLabels = []string{corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone}
)

// ModelNode returns a Ready node with this name, such as the set would bring. The set need not exist yet.
func ModelNode(s *cluster.Snapshot, set *machinev1.MachineSet, name string) Model {
	p, _ := providerOf(set)
	zone, arch := Zone(s, set), archOf(set, p)
	near := neighbors(s, p)
	like := sibling(s, nodesOf(s, set.Name), near, zone, arch)

	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "linux"}},
		Spec:       corev1.NodeSpec{Taints: slices.Clone(set.Spec.Template.Spec.Taints)},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	n.SetGroupVersionKind(cluster.Nodes.GroupVersionKind)
	m := Model{Node: n, TemplateNode: like.Name, CSINode: modelCSINode(s, like.Name, name)}

	maps.Copy(n.Labels, automaticLabels(s, like, name))
	// With no zone to go by, the sibling's is right only if it is in the same place or there is no other.
	if cluster.Zone(like) != zone && (zone != "" || !slices.Contains(near, like) && len(zonesOf(s.Nodes())) > 1) {
		rezone(s, n, zone)
	}
	setLabel(n, arch, corev1.LabelArchStable, betaArch)
	setLabel(n, p.spec.text(p.instanceType), corev1.LabelInstanceTypeStable, corev1.LabelInstanceType)
	n.Labels[corev1.LabelHostname], n.Labels[cluster.WorkerRole] = name, ""
	maps.Copy(n.Labels, set.Spec.Template.Spec.Labels)

	n.Status.NodeInfo = corev1.NodeSystemInfo{OperatingSystem: n.Labels[corev1.LabelOSStable], Architecture: n.Labels[corev1.LabelArchStable]}
	m.SizeUnknown = !modelResources(s, set, p, like, &n.Status)
	return m
}

// sibling returns the worker most like the set's next node, or an empty node.
func sibling(s *cluster.Snapshot, own, near []*corev1.Node, zone, arch string) *corev1.Node {
	candidates := s.NodesWhere(func(n *corev1.Node) bool {
		return slices.Contains(own, n) || !cluster.IsControlPlane(n) && !cluster.IsWindows(n) && !isEdge(n)
	})
	if len(candidates) == 0 {
		candidates = s.NodesWhere(func(n *corev1.Node) bool { return cluster.IsControlPlane(n) && cluster.HasLabel(n, cluster.WorkerRole) })
	}
	if len(candidates) == 0 {
		return &corev1.Node{}
	}
	// A node that is still joining lacks its drivers' labels, so being Ready comes first.
	return best(candidates,
		cluster.NodeReady,
		func(n *corev1.Node) bool { return slices.Contains(own, n) },
		func(n *corev1.Node) bool { return slices.Contains(near, n) },
		func(n *corev1.Node) bool { return cluster.Zone(n) == zone },
		func(n *corev1.Node) bool { return n.Labels[corev1.LabelArchStable] == arch },
		func(n *corev1.Node) bool { return !hasGPU(n) && !cluster.IsStorage(n) },
	)
}

// best narrows a list that is not empty by each wish in turn, skipping those that no node meets.
func best(nodes []*corev1.Node, wishes ...func(*corev1.Node) bool) *corev1.Node {
	for _, wish := range wishes {
		if slices.ContainsFunc(nodes, wish) {
			nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *corev1.Node) bool { return !wish(n) })
		}
	}
	return nodes[0]
}

// automaticLabels returns the labels that the kubelet, the cloud and CSI drivers gave a node, as they would give them
// to another of this name.
func automaticLabels(s *cluster.Snapshot, like *corev1.Node, name string) map[string]string {
	keys := slices.Concat(systemLabels, topologyLabels, driverKeys(s, like))
	labels := map[string]string{}
	for key, value := range like.Labels {
		if !slices.Contains(keys, key) {
			continue
		}
		// A driver of local volumes makes each node its own topology.
		if value == like.Name || value != "" && value == like.Labels[corev1.LabelHostname] {
			value = name
		}
		labels[key] = value
	}
	return labels
}

func driverKeys(s *cluster.Snapshot, n *corev1.Node) []string {
	var keys []string
	if csi := cluster.Get[*storagev1.CSINode](s, cluster.CSINodes, "", n.Name); csi != nil {
		for _, driver := range csi.Spec.Drivers {
			keys = append(keys, driver.TopologyKeys...)
		}
		return keys
	}
	// Without the CSINode, go by how drivers name their keys.
	for key := range n.Labels {
		domain, _, _ := strings.Cut(key, "/")
		if strings.HasPrefix(domain, "topology.") && (strings.Contains(domain, "csi") || domain == "topology.gke.io") {
			keys = append(keys, key)
		}
	}
	return keys
}

// rezone moves a node's topology labels to another zone or, given "", to none. Any node there knows best what they are.
func rezone(s *cluster.Snapshot, n *corev1.Node, zone string) {
	old := cluster.Zone(n)
	resident := &corev1.Node{}
	if there := s.NodesWhere(func(n *corev1.Node) bool { return zone != "" && cluster.Zone(n) == zone }); len(there) > 0 {
		resident = there[0]
	}
	for key, value := range n.Labels {
		switch {
		case slices.Contains(systemLabels, key), value == n.Name:
		case cluster.HasLabel(resident, key):
			n.Labels[key] = resident.Labels[key]
		case value == old && zone != "":
			n.Labels[key] = zone
		case value == old, strings.Contains(key, "zone"):
			delete(n.Labels, key)
		}
	}
	setLabel(n, zone, corev1.LabelTopologyZone)
}

// setLabel gives the keys a value, if there is one.
func setLabel(n *corev1.Node, value string, keys ...string) {
	for _, key := range keys {
		if value != "" {
			n.Labels[key] = value
		}
	}
}

func modelCSINode(s *cluster.Snapshot, like, name string) *storagev1.CSINode {
	from := cluster.Get[*storagev1.CSINode](s, cluster.CSINodes, "", like)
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
