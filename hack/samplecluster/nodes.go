package main

import (
	"fmt"
	"strings"

	mcov1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	rolePrefix   = "node-role.kubernetes.io/"
	masterRole   = rolePrefix + "master"
	workerRole   = rolePrefix + "worker"
	mcoPrefix    = "machineconfiguration.openshift.io/"
	instanceType = "m6i.xlarge"
)

// A host is one EC2 instance, which is both a Machine and a Node.
type host struct{ role, zone, ip, machine string }

var (
	masterA = master(0, "a", "10.0.4.10")
	masterB = master(1, "b", "10.0.36.10")
	masterC = master(2, "c", "10.0.68.10")

	// The name of each variable has the zone of the worker and its number in that zone.
	workerA1, workerA2 = worker("a", "10.0.11.21"), worker("a", "10.0.12.22")
	workerB1, workerB2 = worker("b", "10.0.41.21"), worker("b", "10.0.42.22")
	workerC1, workerC2 = worker("c", "10.0.71.21"), worker("c", "10.0.72.22")

	masters = []host{masterA, masterB, masterC}
	workers = []host{workerA1, workerA2, workerB1, workerB2, workerC1, workerC2}
	hosts   = []host{masterA, masterB, masterC, workerA1, workerA2, workerB1, workerB2, workerC1, workerC2}
)

func master(index int, zone, ip string) host {
	return host{role: "master", zone: region + zone, ip: ip, machine: fmt.Sprintf("%s-master-%d", infraID, index)}
}

func worker(zone, ip string) host {
	return host{role: "worker", zone: region + zone, ip: ip, machine: generatedName(machineSetName("worker", region+zone), ip)}
}

func (h host) name() string       { return "ip-" + strings.ReplaceAll(h.ip, ".", "-") + ".ec2.internal" }
func (h host) instanceID() string { return "i-0" + digest(h.ip, 16) }
func (h host) providerID() string { return "aws:///" + h.zone + "/" + h.instanceID() }

func (h host) addresses() []corev1.NodeAddress {
	return []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: h.ip},
		{Type: corev1.NodeInternalDNS, Address: h.name()},
		{Type: corev1.NodeHostName, Address: h.name()},
	}
}

func nodes() []object {
	var objects []object
	for _, h := range hosts {
		objects = append(objects, h.node(), h.csiNode())
	}
	return append(objects, configPool("master", masters), configPool("worker", workers))
}

func (h host) node() *corev1.Node {
	node := named("", h.name(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			CreationTimestamp: installedAt,
			Labels: stringMap{
				rolePrefix + h.role:            "",
				corev1.LabelArchStable:         "amd64",
				corev1.LabelOSStable:           "linux",
				corev1.LabelHostname:           h.name(),
				corev1.LabelInstanceTypeStable: instanceType,
				corev1.LabelTopologyRegion:     region,
				corev1.LabelTopologyZone:       h.zone,
				ebsZone:                        h.zone,
				"node.openshift.io/os_id":      "rhel",
			},
			Annotations: stringMap{
				machinePrefix + "machine":   machineAPI + "/" + h.machine,
				mcoPrefix + "currentConfig": renderedConfigName(h.role),
				mcoPrefix + "desiredConfig": renderedConfigName(h.role),
				mcoPrefix + "state":         "Done",
			},
		},
		Spec:   corev1.NodeSpec{ProviderID: h.providerID()},
		Status: h.nodeStatus(),
	})
	if h.role == "master" {
		node.Labels[rolePrefix+"control-plane"] = ""
		node.Spec.Taints = []corev1.Taint{{Key: masterRole, Effect: corev1.TaintEffectNoSchedule}}
	}
	return node
}

func (h host) nodeStatus() corev1.NodeStatus {
	resources := func(cpu, memory, disk string) corev1.ResourceList {
		list := quantities(cpu, memory)
		list[corev1.ResourceEphemeralStorage] = resource.MustParse(disk)
		list[corev1.ResourcePods] = resource.MustParse("250")
		return list
	}
	return corev1.NodeStatus{
		Addresses:   h.addresses(),
		Capacity:    resources("4", "16069816Ki", "125238252Ki"),
		Allocatable: resources("3500m", "14918840Ki", "114345831029"),
		Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse},
			{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
			{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse},
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", LastTransitionTime: upgradedAt},
		},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: 10250}},
		NodeInfo: corev1.NodeSystemInfo{
			Architecture:            "amd64",
			OperatingSystem:         "linux",
			OSImage:                 "Red Hat Enterprise Linux CoreOS 9.6 (Plow)",
			KernelVersion:           "5.14.0-570.62.1.el9_6.x86_64",
			KubeletVersion:          "v1.33.5",
			ContainerRuntimeVersion: "cri-o://1.33.5",
		},
	}
}

func (h host) csiNode() object {
	return named("", h.name(), &storagev1.CSINode{Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
		Name:         ebsDriver,
		NodeID:       h.instanceID(),
		TopologyKeys: []string{corev1.LabelOSStable, ebsZone, corev1.LabelTopologyZone},
		Allocatable:  &storagev1.VolumeNodeResources{Count: new(int32(26))},
	}}}})
}

func renderedConfigName(role string) string { return "rendered-" + role + "-" + digest(role, 32) }

func configPool(role string, members []host) object {
	count := int32(len(members))
	config := mcov1.MachineConfigPoolStatusConfiguration{ObjectReference: corev1.ObjectReference{Name: renderedConfigName(role)}}
	return named("", role, &mcov1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{
			Generation: 1,
			Labels:     stringMap{mcoPrefix + "mco-built-in": "", "pools.operator." + mcoPrefix + role: ""},
		},
		Spec: mcov1.MachineConfigPoolSpec{
			Configuration:         config,
			MachineConfigSelector: labelSelector(stringMap{mcoPrefix + "role": role}),
			NodeSelector:          labelSelector(stringMap{rolePrefix + role: ""}),
		},
		Status: mcov1.MachineConfigPoolStatus{
			ObservedGeneration: 1,
			Configuration:      config,
			MachineCount:       count, ReadyMachineCount: count, UpdatedMachineCount: count,
			Conditions: []mcov1.MachineConfigPoolCondition{
				{Type: mcov1.MachineConfigPoolUpdated, Status: corev1.ConditionTrue, LastTransitionTime: upgradedAt},
				{Type: mcov1.MachineConfigPoolUpdating, Status: corev1.ConditionFalse, LastTransitionTime: upgradedAt},
				{Type: mcov1.MachineConfigPoolDegraded, Status: corev1.ConditionFalse, LastTransitionTime: installedAt},
			},
		},
	})
}
