// Package machineset knows what a MachineSet means on each platform: its zone and size, whether and how it can be
// cloned, and what node it would bring.
package machineset

import (
	"errors"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// platform says where one provider keeps what we read and write. What it lacks is left unset.
type platform struct {
	name string

	// place lists the fields that decide where a machine runs.
	place []string
	zone  func(*cluster.Snapshot, fields) string

	instanceType string
	// instance reads what it can from the name of an instance type.
	instance func(name string) instance
	// cpus lists the fields whose product is the number of CPUs. The first takes up a change.
	cpus []string
	// coresPerSocket is a field that must divide the number of CPUs.
	coresPerSocket string
	// threads is the number of CPUs that a node sees for each one asked for, if more than one.
	threads      int64
	memory, disk amount
	minimum      minimum
	// admits checks a new size against the rest of a providerSpec, as the Machine API's webhook will.
	admits func(fields, v1alpha1.Size) (warning string, err error)

	// spot maps each field that asks for an interruptible machine to the value that does, or to nil if any does.
	spot fields
	gpus string
	// bound lists the fields that tie a set to capacity or addresses, which a clone then shares.
	bound []string
}

// platforms is keyed by the providerSpec's kind, because its apiVersion varies with the age of the cluster.
var platforms = map[string]platform{
	"AWSMachineProviderConfig": {
		name:         "AWS",
		place:        []string{"placement.region", "placement.availabilityZone", "subnet"},
		zone:         zoneField("placement.availabilityZone"),
		instanceType: "instanceType",
		instance:     awsInstance,
		disk:         amount{in: awsRootDevice, path: "ebs.volumeSize", unit: gibibyte},
		spot:         fields{"spotMarketOptions": nil, "marketType": "Spot"},
		bound:        []string{"capacityReservationId", "placementGroupName", "placement.host"},
	},
	"AzureMachineProviderSpec": {
		name:         "Azure",
		place:        []string{"location", "zone"},
		zone:         azureZone,
		instanceType: "vmSize",
		instance:     azureInstance,
		disk:         amount{path: "osDisk.diskSizeGB", unit: gibibyte, least: 1, most: 32767},
		spot:         fields{"spotVMOptions": nil},
		bound:        []string{"capacityReservationGroupID"},
	},
	"GCPMachineProviderSpec": {
		name:         "GCP",
		place:        []string{"region", "zone"},
		zone:         zoneField("zone"),
		instanceType: "machineType",
		instance:     gcpInstance,
		disk:         amount{in: gcpBootDisk, path: "sizeGb", unit: gibibyte, least: 16, most: 65536},
		admits:       gcpAdmits,
		spot:         fields{"preemptible": true, "provisioningModel": "Spot"},
		gpus:         "gpus",
	},
	"VSphereMachineProviderSpec": {
		name:           "vSphere",
		place:          []string{"workspace.server", "workspace.datacenter", "workspace.datastore", "workspace.resourcePool", "workspace.vmGroup"},
		zone:           vsphereZone,
		cpus:           []string{"numCPUs"},
		coresPerSocket: "numCoresPerSocket",
		memory:         amount{path: "memoryMiB", unit: mebibyte},
		disk:           amount{in: vsphereFullClone, path: "diskGiB", unit: gibibyte},
		minimum:        minimum{cpus: 2, memoryGiB: 2, diskGiB: 120},
		bound:          []string{"network.devices[].ipAddrs"},
	},
	"OpenstackProviderSpec": {
		name:         "OpenStack",
		place:        []string{"availabilityZone", "rootVolume.availabilityZone"},
		zone:         zoneField("availabilityZone"),
		instanceType: "flavor",
		disk:         amount{in: openstackRootVolume, path: "diskSize", unit: gibibyte},
		bound:        []string{"floatingIP", "networks[].fixedIp", "ports[].fixedIPs[].ipAddress", "ports[].macAddress"},
	},
	"NutanixMachineProviderConfig": {
		name:    "Nutanix",
		place:   []string{"failureDomain.name", "cluster"},
		zone:    zoneField("failureDomain.name"),
		cpus:    []string{"vcpuSockets", "vcpusPerSocket"},
		memory:  amount{path: "memorySize", unit: mebibyte, quantity: true},
		disk:    amount{path: "systemDiskSize", unit: gibibyte, quantity: true},
		minimum: minimum{memoryGiB: 2, diskGiB: 20},
		gpus:    "gpus",
	},
	"IBMCloudMachineProviderSpec": {
		name:         "IBM Cloud",
		place:        []string{"region", "zone"},
		zone:         zoneField("zone"),
		instanceType: "profile",
		instance:     ibmInstance,
		disk:         amount{path: "bootVolume.sizeGiB", unit: gibibyte},
		bound:        []string{"dedicatedHost"},
	},
	"PowerVSMachineProviderConfig": {
		name:    "PowerVS",
		place:   []string{"serviceInstance"},
		cpus:    []string{"processors"},
		threads: 8,
		memory:  amount{path: "memoryGiB", unit: gibibyte},
		minimum: minimum{memoryGiB: 32},
		admits:  powerVSAdmits,
	},
	"OvirtMachineProviderSpec": {
		name:         "oVirt",
		place:        []string{"cluster_id"},
		instanceType: "instance_type_id",
		cpus:         []string{"cpu.sockets", "cpu.cores", "cpu.threads"},
		memory:       amount{path: "memory_mb", unit: mebibyte},
		disk:         amount{path: "os_disk.size_gb", unit: gibibyte},
	},
	"BareMetalMachineProviderSpec": {
		name:  "bare metal",
		place: []string{"hostSelector"},
	},
}

// awsRootDevice adds the device if the set leaves it to the image.
func awsRootDevice(spec fields) (fields, error) {
	for _, device := range spec.objects("blockDevices") {
		if device.text("deviceName") == "" {
			return device, nil
		}
	}
	root := map[string]any{}
	devices, _ := spec["blockDevices"].([]any)
	spec["blockDevices"] = append(devices, root)
	return root, nil
}

func gcpBootDisk(spec fields) (fields, error) {
	for _, disk := range spec.objects("disks") {
		if disk["boot"] == true {
			return disk, nil
		}
	}
	return nil, errors.New("the set has no boot disk")
}

func vsphereFullClone(spec fields) (fields, error) {
	if spec.text("cloneMode") == "linkedClone" {
		return nil, errors.New("a linked clone keeps the disk of its template; leave disk out")
	}
	return spec, nil
}

func openstackRootVolume(spec fields) (fields, error) {
	if volume, ok := spec["rootVolume"].(map[string]any); ok {
		return volume, nil
	}
	return nil, errors.New("the set has no rootVolume, so the flavor decides; use instanceType instead")
}
