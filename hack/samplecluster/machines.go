package main

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	machineAPI    = "openshift-machine-api"
	machinePrefix = "machine.openshift.io/"
)

var clusterLabel = stringMap{machinev1.MachineClusterIDLabel: infraID}

func machineSetName(pool, zone string) string { return infraID + "-" + pool + "-" + zone }

func machines() []object {
	var objects []object
	for _, h := range masters {
		spec := machinev1.MachineSpec{ProviderSpec: providerSpec(awsConfig(h.role, h.zone))}
		objects = append(objects, named(machineAPI, h.machine, h.runningMachine(roleLabels(h.role), spec)))
	}
	const workersPerZone = 2
	for members := range slices.Chunk(workers, workersPerZone) {
		set := machineSet("worker", awsConfig("worker", members[0].zone), int32(len(members)))
		objects = append(objects, set)
		for _, h := range members {
			objects = append(objects, owned(set, h.machine, h.runningMachine(set.Spec.Template.Labels, set.Spec.Template.Spec)))
		}
	}
	return append(objects, spotMachineSet(), gpuMachineSet())
}

func spotMachineSet() object {
	config := awsConfig("worker", workerA1.zone)
	config.SpotMarketOptions = &machinev1.SpotMarketOptions{}
	return machineSet("spot", config, 0)
}

func gpuMachineSet() object {
	config := awsConfig("worker", workerB1.zone)
	config.InstanceType = "g4dn.xlarge"
	set := machineSet("gpu", config, 0)
	set.Annotations[machinePrefix+"GPU"] = "1"
	set.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "nvidia.com/gpu", Effect: corev1.TaintEffectNoSchedule}}
	return set
}

func roleLabels(role string) stringMap {
	return merge(clusterLabel, stringMap{
		machinePrefix + "cluster-api-machine-role": role,
		machinePrefix + "cluster-api-machine-type": role,
	})
}

func machineSet(pool string, config *machinev1.AWSMachineProviderConfig, replicas int32) *machinev1.MachineSet {
	name := machineSetName(pool, config.Placement.AvailabilityZone)
	selector := merge(clusterLabel, stringMap{machinePrefix + "cluster-api-machineset": name})
	return named(machineAPI, name, &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Generation: 1, Labels: clusterLabel, Annotations: stringMap{
			"capacity.cluster-autoscaler.kubernetes.io/labels": "kubernetes.io/arch=amd64",

			machinePrefix + "GPU":      "0",
			machinePrefix + "memoryMb": "16384",
			machinePrefix + "vCPU":     "4",
		}},
		Spec: machinev1.MachineSetSpec{
			Replicas: &replicas,
			Selector: *labelSelector(selector),
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{Labels: merge(selector, roleLabels("worker"))},
				Spec:       machinev1.MachineSpec{ProviderSpec: providerSpec(config)},
			},
		},
		Status: machinev1.MachineSetStatus{
			ObservedGeneration: 1,
			Replicas:           replicas, FullyLabeledReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		},
	})
}

// runningMachine returns the host's Machine, linked to its Node.
func (h host) runningMachine(labels stringMap, spec machinev1.MachineSpec) *machinev1.Machine {
	spec.ProviderID = new(h.providerID())
	return &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Finalizers: []string{machinev1.MachineFinalizer},
			Labels: merge(labels, stringMap{
				machinePrefix + "instance-type": instanceType,
				machinePrefix + "region":        region,
				machinePrefix + "zone":          h.zone,
			}),
		},
		Spec: spec,
		Status: machinev1.MachineStatus{
			Phase:     new(machinev1.PhaseRunning),
			Addresses: h.addresses(),
			NodeRef:   &corev1.ObjectReference{Kind: "Node", Name: h.name(), UID: h.node().UID},
		},
	}
}

func awsConfig(role, zone string) *machinev1.AWSMachineProviderConfig {
	tagged := func(name string) machinev1.AWSResourceReference {
		return machinev1.AWSResourceReference{Filters: []machinev1.Filter{{Name: "tag:Name", Values: []string{infraID + "-" + name}}}}
	}
	return &machinev1.AWSMachineProviderConfig{
		TypeMeta:     metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: "AWSMachineProviderConfig"},
		AMI:          machinev1.AWSResourceReference{ID: new("ami-0" + digest("rhcos", 16))},
		InstanceType: instanceType,
		BlockDevices: []machinev1.BlockDeviceMappingSpec{{
			EBS: &machinev1.EBSBlockDeviceSpec{Encrypted: new(true), VolumeSize: new(int64(120)), VolumeType: new("gp3")},
		}},
		Placement:          machinev1.Placement{Region: region, AvailabilityZone: zone},
		Subnet:             tagged("subnet-private-" + zone),
		SecurityGroups:     []machinev1.AWSResourceReference{tagged("node"), tagged("lb")},
		IAMInstanceProfile: &machinev1.AWSResourceReference{ID: new(infraID + "-" + role + "-profile")},
		CredentialsSecret:  &corev1.LocalObjectReference{Name: "aws-cloud-credentials"},
		UserDataSecret:     &corev1.LocalObjectReference{Name: role + "-user-data"},
		Tags:               []machinev1.TagSpecification{{Name: "kubernetes.io/cluster/" + infraID, Value: "owned"}},
	}
}

func providerSpec(config *machinev1.AWSMachineProviderConfig) machinev1.ProviderSpec {
	return machinev1.ProviderSpec{Value: &runtime.RawExtension{Raw: mustJSON(config)}}
}
