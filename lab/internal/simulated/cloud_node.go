package simulated

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A templateNode is an existing worker. A new Node copies from it whatever the new Machine does not specify.
type templateNode struct {
	spec    providerSpec
	node    corev1.Node
	drivers []storagev1.CSINodeDriver
}

// findTemplateNode returns the Linux worker that is most like the wanted Machine. A match of zone or failure domain
// counts for more than a match of instance type.
func (c *cloud) findTemplateNode(ctx context.Context, want providerSpec) (templateNode, error) {
	var machines machinev1.MachineList
	if err := c.List(ctx, &machines); err != nil {
		return templateNode{}, err
	}
	best, bestScore := defaultTemplateNode(), -1
	for _, m := range machines.Items {
		spec, err := parseProviderSpec(&m)
		var node corev1.Node
		if err != nil || m.Status.NodeRef == nil || c.Get(ctx, client.ObjectKey{Name: m.Status.NodeRef.Name}, &node) != nil {
			continue
		}
		score := 0
		if spec.zone() == want.zone() && reflect.DeepEqual(spec.Workspace, want.Workspace) && spec.FailureDomain == want.FailureDomain {
			score += 2
		}
		if spec.instanceType() == want.instanceType() {
			score++
		}
		_, master := node.Labels[masterRole]
		if !master && node.Labels[corev1.LabelOSStable] != "windows" && score > bestScore {
			best, bestScore = templateNode{spec: spec, node: node}, score
		}
	}
	return c.withDrivers(ctx, best)
}

// withDrivers adds the CSI drivers of the template's node.
func (e *env) withDrivers(ctx context.Context, template templateNode) (templateNode, error) {
	var csi storagev1.CSINode
	err := e.Get(ctx, client.ObjectKey{Name: template.node.Name}, &csi)
	// Ceph drivers are not copied. The kubelet registers them once their plugin pod runs on the new node.
	template.drivers = slices.DeleteFunc(csi.Spec.Drivers, func(d storagev1.CSINodeDriver) bool {
		return strings.HasSuffix(d.Name, cephDriverSuffix)
	})
	return template, client.IgnoreNotFound(err)
}

// defaultTemplateNode is used in a cluster that has no worker to copy.
func defaultTemplateNode() templateNode {
	resources := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{
			"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory), "pods": resource.MustParse("250"),
		}
	}
	return templateNode{node: corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelArchStable: "amd64", "node.openshift.io/os_id": "rhcos"}},
		Status:     corev1.NodeStatus{Capacity: resources("4", "16Gi"), Allocatable: resources("3500m", "15Gi")},
	}}
}

// registerNode creates the Node of a Machine as an untainted worker. The nodelink controller later copies the Machine's
// labels and taints to it.
func (c *cloud) registerNode(ctx context.Context, m *machinev1.Machine) error {
	spec, err := parseProviderSpec(m)
	if err != nil {
		return err
	}
	template, err := c.findTemplateNode(ctx, spec)
	if err != nil {
		return err
	}
	return c.registerFromTemplate(ctx, template, spec, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.Name}, Spec: corev1.NodeSpec{ProviderID: *m.Spec.ProviderID},
		Status: corev1.NodeStatus{Addresses: m.Status.Addresses},
	})
}

// registerFromTemplate creates a Node, which is not Ready yet, with the labels and size that follow from a template and a spec.
func (e *env) registerFromTemplate(ctx context.Context, template templateNode, spec providerSpec, node *corev1.Node) error {
	size, err := template.sizeFor(spec)
	node.Labels = template.labelsFor(spec, node.Name)
	node.Status.NodeInfo = template.node.Status.NodeInfo
	node.Status.Capacity = template.node.Status.Capacity.DeepCopy()
	node.Status.Allocatable = template.node.Status.Allocatable.DeepCopy()
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: startingReason}}
	for name, capacity := range size {
		// The new node reserves as much for the system as the template node does, whatever its size.
		allocatable := capacity.DeepCopy()
		allocatable.Sub(node.Status.Capacity[name])
		allocatable.Add(node.Status.Allocatable[name])
		node.Status.Capacity[name] = capacity
		node.Status.Allocatable[name] = allocatable
	}
	if err := errors.Join(err, e.ensure(ctx, node, func() {})); err != nil {
		return err
	}
	csi := &storagev1.CSINode{ObjectMeta: objectMeta("", node.Name), Spec: storagev1.CSINodeSpec{Drivers: template.drivers}}
	csi.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	for i := range csi.Spec.Drivers {
		csi.Spec.Drivers[i].NodeID = node.Name
	}
	return e.ensure(ctx, csi, func() {})
}

// systemLabelPrefixes match the node labels that the kubelet and the cloud set.
var systemLabelPrefixes = []string{"kubernetes.io/", "beta.kubernetes.io/", "failure-domain.", "topology.", "node.openshift.io/os_id"}

// labelsFor returns the labels of a new Node. It copies the template's labels that the kubelet, the cloud and CSI
// drivers set, but not the labels that an administrator added. Where a value is the template's hostname, zone or
// instance type, the new Node gets its own.
func (t templateNode) labelsFor(spec providerSpec, name string) map[string]string {
	labels := linuxWithRole(workerRole)
	for key, value := range t.node.Labels {
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
		isTopology := func(d storagev1.CSINodeDriver) bool { return slices.Contains(d.TopologyKeys, key) }
		switch {
		case !slices.ContainsFunc(systemLabelPrefixes, hasPrefix) && !slices.ContainsFunc(t.drivers, isTopology):
			continue
		case value == "": // An empty value must not match a zone or instance type that is unset.
		case value == t.node.Labels[corev1.LabelHostname]:
			value = name
		case value == t.spec.zone():
			value = spec.zone()
		case value == t.spec.instanceType():
			value = spec.instanceType()
		}
		labels[key] = value
	}
	fromMachine := map[string]string{
		corev1.LabelHostname: name, corev1.LabelTopologyZone: spec.zone(), corev1.LabelInstanceTypeStable: spec.instanceType(),
	}
	maps.DeleteFunc(fromMachine, func(_, value string) bool { return value == "" })
	maps.Copy(labels, fromMachine)
	return labels
}
