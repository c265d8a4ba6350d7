// Package machineset interprets a MachineSet on each platform: its zone and size, whether and how it can be cloned,
// and what node it would create.
package machineset

import (
	"errors"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

// platform has the providerSpec paths and the rules of one infrastructure provider. A field is unset if the provider has no
// such setting.
type platform struct {
	name string

	// locationFields are the fields that decide where a Machine runs.
	locationFields []string
	// zone derives the zone label of a node from a providerSpec.
	zone func(*cluster.Snapshot, fields) string

	// instanceType is the field that names the instance type.
	instanceType string
	// parseInstanceType derives what it can from the name of an instance type.
	parseInstanceType func(name string) instanceTypeInfo
	// cpuFields are the fields whose product is the number of CPUs. A resize changes the later fields only if they do not
	// divide the new number.
	cpuFields []string
	// coresPerSocket is a field that must divide the number of CPUs.
	coresPerSocket string
	// threadsPerCPU is the number of CPUs that a node reports for each requested CPU, if that is more than one.
	threadsPerCPU int64
	memory, disk  bytesField
	minimum       recommendedMinimum
	// validateSize checks a new size against the rest of a providerSpec, as the Machine API's webhook will.
	validateSize func(fields, v1alpha1.Size) (warning string, err error)

	// spot maps each field that requests a spot instance to the value that does so, or to nil if any value does.
	spot fields
	// gpuField is the field that attaches GPUs.
	gpuField string
	// reservationFields tie a MachineSet to reserved capacity or fixed addresses, which a clone would then share.
	reservationFields []string
}

// platforms is keyed by the providerSpec's kind, because its apiVersion varies with the age of the cluster.
var platforms = map[string]platform{
	"AWSMachineProviderConfig": {
		name:              "AWS",
		locationFields:    []string{"placement.region", "placement.availabilityZone", "subnet"},
		zone:              zoneField("placement.availabilityZone"),
		instanceType:      "instanceType",
		parseInstanceType: parseAWSInstanceType,
		disk:              bytesField{findParent: awsRootDevice, addParent: addAWSRootDevice, path: "ebs.volumeSize", unit: gibibyte},
		spot:              fields{"spotMarketOptions": nil, "marketType": "Spot"},
		reservationFields: []string{"capacityReservationId", "placementGroupName", "placement.host"},
	},
	"AzureMachineProviderSpec": {
		name:              "Azure",
		locationFields:    []string{"location", "zone"},
		zone:              azureZone,
		instanceType:      "vmSize",
		parseInstanceType: parseAzureVMSize,
		disk:              bytesField{path: "osDisk.diskSizeGB", unit: gibibyte, min: 1, max: 32767},
		spot:              fields{"spotVMOptions": nil},
		reservationFields: []string{"capacityReservationGroupID"},
	},
	"GCPMachineProviderSpec": {
		name:              "GCP",
		locationFields:    []string{"region", "zone"},
		zone:              zoneField("zone"),
		instanceType:      "machineType",
		parseInstanceType: parseGCPMachineType,
		disk:              bytesField{findParent: gcpBootDisk, path: "sizeGb", unit: gibibyte, min: 16, max: 65536},
		validateSize:      validateGCPSize,
		spot:              fields{"preemptible": true, "provisioningModel": "Spot"},
		gpuField:          "gpus",
	},
	"VSphereMachineProviderSpec": {
		name: "vSphere",
		locationFields: []string{
			"workspace.server", "workspace.datacenter", "workspace.datastore", "workspace.resourcePool", "workspace.vmGroup",
		},
		zone:              vsphereZone,
		cpuFields:         []string{"numCPUs"},
		coresPerSocket:    "numCoresPerSocket",
		memory:            bytesField{path: "memoryMiB", unit: mebibyte},
		disk:              bytesField{findParent: vsphereFullClone, path: "diskGiB", unit: gibibyte},
		minimum:           recommendedMinimum{cpus: 2, memoryGiB: 2, diskGiB: 120},
		reservationFields: []string{"network.devices[].ipAddrs"},
	},
	"OpenstackProviderSpec": {
		name:              "OpenStack",
		locationFields:    []string{"availabilityZone", "rootVolume.availabilityZone"},
		zone:              zoneField("availabilityZone"),
		instanceType:      "flavor",
		disk:              bytesField{findParent: openstackRootVolume, path: "diskSize", unit: gibibyte},
		reservationFields: []string{"floatingIP", "networks[].fixedIp", "ports[].fixedIPs[].ipAddress", "ports[].macAddress"},
	},
	"NutanixMachineProviderConfig": {
		name:           "Nutanix",
		locationFields: []string{"failureDomain.name", "cluster"},
		zone:           zoneField("failureDomain.name"),
		cpuFields:      []string{"vcpuSockets", "vcpusPerSocket"},
		memory:         bytesField{path: "memorySize", unit: mebibyte, isQuantity: true},
		disk:           bytesField{path: "systemDiskSize", unit: gibibyte, isQuantity: true},
		minimum:        recommendedMinimum{memoryGiB: 2, diskGiB: 20},
		gpuField:       "gpus",
	},
	"IBMCloudMachineProviderSpec": {
		name:              "IBM Cloud",
		locationFields:    []string{"region", "zone"},
		zone:              zoneField("zone"),
		instanceType:      "profile",
		parseInstanceType: parseIBMProfile,
		disk:              bytesField{path: "bootVolume.sizeGiB", unit: gibibyte},
		reservationFields: []string{"dedicatedHost"},
	},
	"PowerVSMachineProviderConfig": {
		name:           "PowerVS",
		locationFields: []string{"serviceInstance"},
		cpuFields:      []string{"processors"},
		threadsPerCPU:  8,
		memory:         bytesField{path: "memoryGiB", unit: gibibyte},
		minimum:        recommendedMinimum{memoryGiB: 32},
		validateSize:   validatePowerVSSize,
	},
	"OvirtMachineProviderSpec": {
		name:           "oVirt",
		locationFields: []string{"cluster_id"},
		instanceType:   "instance_type_id",
		cpuFields:      []string{"cpu.sockets", "cpu.cores", "cpu.threads"},
		memory:         bytesField{path: "memory_mb", unit: mebibyte},
		disk:           bytesField{path: "os_disk.size_gb", unit: gibibyte},
	},
	"BareMetalMachineProviderSpec": {
		name:           "bare metal",
		locationFields: []string{"hostSelector"},
	},
}

// awsRootDevice returns the root block device, which is the one without a name.
func awsRootDevice(spec fields) (fields, error) {
	for _, device := range spec.objects("blockDevices") {
		if device.text("deviceName") == "" {
			return device, nil
		}
	}
	return nil, errors.New("the MachineSet leaves the root device to the image")
}

func addAWSRootDevice(spec fields) fields {
	root := map[string]any{}
	devices, _ := spec["blockDevices"].([]any)
	spec["blockDevices"] = append(devices, root)
	return root
}

func gcpBootDisk(spec fields) (fields, error) {
	for _, disk := range spec.objects("disks") {
		if disk["boot"] == true {
			return disk, nil
		}
	}
	return nil, errors.New("the MachineSet has no boot disk")
}

func vsphereFullClone(spec fields) (fields, error) {
	if spec.text("cloneMode") == "linkedClone" {
		return nil, errors.New("a linked clone keeps the disk of its template; omit disk")
	}
	return spec, nil
}

func openstackRootVolume(spec fields) (fields, error) {
	if volume, ok := spec["rootVolume"].(map[string]any); ok {
		return volume, nil
	}
	return nil, errors.New("the MachineSet has no rootVolume, so the flavor decides the disk size; use instanceType instead")
}
