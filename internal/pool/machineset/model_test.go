package machineset

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
)

const (
	zoneKey = corev1.LabelTopologyZone
	ebsKey  = "topology.ebs.csi.aws.com/zone"
)

func csiNode(name string, keys ...string) *storagev1.CSINode {
	csi := &storagev1.CSINode{Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: "driver", NodeID: name, TopologyKeys: keys}}}}
	csi.SetGroupVersionKind(cluster.CSINodes.GroupVersionKind)
	csi.Name = name
	return csi
}

func TestZoneFollowsNodes(t *testing.T) {
	source := workerMachineSet(t, "nutanix", "")
	s := snapshotWith(source, node("a", zoneKey+"=pe1"))
	if got, clone := Zone(s, source), Zone(s, mustClone(t, source, "{}")); got != "pe1" || clone != "pe1" {
		t.Errorf("the source is in %q and its clone in %q, want pe1", got, clone)
	}
	// Where Azure has no zones, the label holds a fault domain.
	source = workerMachineSet(t, "azurestack", "")
	if got := Zone(snapshotWith(source, node("a", zoneKey+"=0"), node("b", zoneKey+"=1")), source); got != "" {
		t.Errorf("a MachineSet over two fault domains is in %q", got)
	}
}

func TestZoneFromVSphereFailureDomain(t *testing.T) {
	infra := &configv1.Infrastructure{}
	infra.SetGroupVersionKind(cluster.Infrastructures.GroupVersionKind)
	infra.Name, infra.Spec.PlatformSpec.VSphere = "cluster", &configv1.VSpherePlatformSpec{}
	for _, rack := range []string{"rack10", "rack1"} {
		infra.Spec.PlatformSpec.VSphere.FailureDomains = append(infra.Spec.PlatformSpec.VSphere.FailureDomains, configv1.VSpherePlatformFailureDomainSpec{
			Zone: rack, Server: "vcenter.example.com", Topology: configv1.VSpherePlatformTopology{ComputeCluster: "/dc/host/" + rack},
		})
	}
	if got := Zone(cluster.New(cluster.Origin{}, infra), workerMachineSet(t, "vsphere", "")); got != "rack10" {
		t.Errorf("Zone = %q, want rack10", got)
	}
}

func TestModelKeepsOnlyWhatANewNodeGets(t *testing.T) {
	source := workerMachineSet(t, "aws", "")
	templateNode := node("old", zoneKey+"=eu-west-1a", ebsKey+"=eu-west-1a", "topology.topolvm.io/node=old", "by-hand=yes", cluster.RolePrefix+"app=")
	templateNode.Spec.Taints, templateNode.Spec.Unschedulable = []corev1.Taint{{Key: "by-hand", Effect: "NoSchedule"}}, true
	templateNode.Status.Allocatable["example.com/device"] = resource.MustParse("1")
	s := snapshotWith(source, templateNode).With(node("another", zoneKey+"=eu-west-1a"), csiNode("old", ebsKey, "topology.topolvm.io/node"))

	m := ModelNode(s, mustClone(t, source, "disk: 240Gi"), "new")
	want := node("new", zoneKey+"=eu-west-1a", ebsKey+"=eu-west-1a", "topology.topolvm.io/node=new", cluster.InfraRole+"=",
		betaArch+"=amd64", corev1.LabelInstanceTypeStable+"=m6i.xlarge", corev1.LabelInstanceType+"=m6i.xlarge")
	want.Spec.Taints = []corev1.Taint{infraTaint}
	want.Status.NodeInfo = corev1.NodeSystemInfo{OperatingSystem: "linux", Architecture: amd64}
	want.Status.Capacity["ephemeral-storage"], want.Status.Allocatable["ephemeral-storage"] = resource.MustParse("240Gi"), resource.MustParse("216Gi")
	want.Status.Capacity["pods"], want.Status.Allocatable["pods"] = resource.MustParse("250"), resource.MustParse("250")
	if diff := cmp.Diff(Model{Node: want, CSINode: csiNode("new", ebsKey, "topology.topolvm.io/node"), TemplateNode: "old"}, m); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestModelInAZoneWithoutWorkers(t *testing.T) {
	const idKey = "topology.k8s.aws/zone-id"
	base := snapshotWith(workerMachineSet(t, "aws", ""), node("old", zoneKey+"=eu-west-1a", ebsKey+"=eu-west-1a", idKey+"=euw1-az2", corev1.LabelTopologyRegion+"=eu-west-1"))
	set := mustClone(t, workerMachineSet(t, "aws", "placement: {availabilityZone: eu-west-1b, region: eu-west-1}"), "{}")
	master := node("master", cluster.MasterRole+"=", zoneKey+"=eu-west-1b", idKey+"=euw1-az3")
	for name, c := range map[string]struct {
		s  *cluster.Snapshot
		id string
	}{
		"no CSINode":           {base, ""},
		"an empty zone":        {base.With(csiNode("old", ebsKey, idKey)), ""},
		"a master in the zone": {base.With(csiNode("old", ebsKey, idKey), master), "euw1-az3"},
	} {
		m := ModelNode(c.s, set, "new")
		labels := m.Node.Labels
		got := []string{m.TemplateNode, labels[zoneKey], labels[ebsKey], labels[idKey], labels[corev1.LabelTopologyRegion]}
		if diff := cmp.Diff([]string{"old", "eu-west-1b", "eu-west-1b", c.id, "eu-west-1"}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestModelSize(t *testing.T) {
	master := node("master", cluster.MasterRole+"=", corev1.LabelInstanceTypeStable+"=x2idn.large")
	master.Status.Allocatable["cpu"], master.Status.Allocatable["memory"] = resource.MustParse("1500m"), resource.MustParse("60Gi")
	for _, c := range []struct{ platform, size, want string }{
		{"aws", "{}", "3400m 14Gi"},
		{"aws", "instanceType: x2idn.large", "1500m 60Gi"},
		{"aws", "instanceType: m6i.2xlarge", "7400m 29081Mi"}, // 95% of 32Gi, less the template node's 2Gi
		{"aws", "instanceType: z1d.large", "3400m 14Gi unknown"},
		{"vsphere", "{}", "3400m 14Gi"},
		{"vsphere", "{cpus: 8, memory: 32Gi}", "7400m 29081Mi"},
		{"powervs", "cpus: 1", "7400m 29081Mi"},
		{"openstack", "{}", "3400m 14Gi"},
		{"openstack", "instanceType: other", "3400m 14Gi unknown"},
		{"baremetal", "{}", "3400m 14Gi unknown"},
	} {
		source := workerMachineSet(t, c.platform, "")
		if got := allocatableOf(ModelNode(snapshotWith(source, node("old")).With(master), mustClone(t, source, c.size), "new")); got != c.want {
			t.Errorf("%s with %s: %s, want %s", c.platform, c.size, got, c.want)
		}
	}
}

func TestModelWithoutAnyNode(t *testing.T) {
	set := workerMachineSet(t, "gcp", "")
	m := ModelNode(snapshotWith(set), set, "new")
	if got := allocatableOf(m); got != "3500m 14440Mi" || m.TemplateNode != "" || cluster.Zone(m.Node) != "europe-west4-a" {
		t.Errorf("%s, template node %q, labels %v", got, m.TemplateNode, m.Node.Labels)
	}
}

func allocatableOf(m Model) string {
	text := fmt.Sprintf("%s %s", m.Node.Status.Allocatable.Cpu(), m.Node.Status.Allocatable.Memory())
	if m.SizeUnknown {
		text += " unknown"
	}
	return text
}
