package simulated

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// providerSpec has the fields in which the various platforms give a Machine's location and size.
type providerSpec struct {
	Placement                        struct{ AvailabilityZone string }
	Zone, AvailabilityZone, Location string
	Workspace                        map[string]any
	FailureDomain                    struct{ Name string }

	InstanceType, MachineType, VMSize, Profile, Flavor string
	NumCPUs, MemoryMiB, VCPUSockets, VCPUsPerSocket    int64
	MemorySize                                         resource.Quantity
}

func parseProviderSpec(m *machinev1.Machine) (spec providerSpec, err error) {
	if m.Spec.ProviderSpec.Value == nil {
		return spec, errors.New("the machine has no providerSpec")
	}
	err = json.Unmarshal(m.Spec.ProviderSpec.Value.Raw, &spec)
	return spec, err
}

// zone is the value of a Node's zone label, or "" on a platform without zones.
func (s providerSpec) zone() string {
	if s.Location != "" && s.Zone != "" {
		return s.Location + "-" + s.Zone
	}
	return cmp.Or(s.Placement.AvailabilityZone, s.Zone, s.AvailabilityZone)
}

func (s providerSpec) instanceType() string {
	return cmp.Or(s.InstanceType, s.MachineType, s.VMSize, s.Profile, s.Flavor)
}

// The names of the general-purpose, compute and memory instance types state their size.
var (
	awsType    = regexp.MustCompile(`^([cmrt])[3-8][a-z]*(?:-flex)?\.(?:large|(2|4|8|12|16|24|32|48|)(x)large)$`)
	gcpType    = regexp.MustCompile(`^[cent][1-4][ad]?-(standard|highmem|highcpu)-(2|4|8|16|32|48|64|80|96|128)$`)
	gcpCustom  = regexp.MustCompile(`^(?:\w+-)?custom-(\d+)-(\d+)$`)
	azureType  = regexp.MustCompile(`^Standard_([DEF])(2|4|8|16|32|48|64|96)[a-z]*_v[2-6]$`)
	ibmProfile = regexp.MustCompile(`^[bcm]x\d\w*-(\d+)x(\d+)$`)

	// gibPerCPU is the memory for each CPU in an instance family of AWS, GCP or Azure.
	gibPerCPU = map[string]int64{"c": 2, "m": 4, "t": 4, "r": 8, "highcpu": 1, "standard": 4, "highmem": 8, "F": 2, "D": 4, "E": 8}
)

const (
	bytesPerMiB = 1 << 20
	mibPerGiB   = 1 << 10
)

// sizeFor returns the CPU and memory of an instance, or nil if they are the same as the template node's.
func (t templateNode) sizeFor(spec providerSpec) (corev1.ResourceList, error) {
	name := spec.instanceType()
	switch {
	case spec.NumCPUs > 0:
		return cpuAndMemory(spec.NumCPUs, spec.MemoryMiB), nil
	case spec.VCPUSockets > 0:
		return cpuAndMemory(spec.VCPUSockets*spec.VCPUsPerSocket, spec.MemorySize.Value()/bytesPerMiB), nil
	case name == t.spec.instanceType(), name == spec.Flavor:
		// Each OpenStack installation defines its own flavors, so a flavor's name says nothing about its size.
		return nil, nil
	}
	if match := awsType.FindStringSubmatch(name); match != nil {
		// A large instance has 2 CPUs, an xlarge has 4, and an Nxlarge has N times 4.
		cpus := int64(2)
		if match[3] == "x" {
			cpus = 4 * max(1, parseDigits(match[2]))
		}
		return cpuAndMemory(cpus, cpus*gibPerCPU[match[1]]*mibPerGiB), nil
	}
	for _, pattern := range []*regexp.Regexp{gcpType, azureType} {
		if match := pattern.FindStringSubmatch(name); match != nil {
			return cpuAndMemory(parseDigits(match[2]), parseDigits(match[2])*gibPerCPU[match[1]]*mibPerGiB), nil
		}
	}
	if match := gcpCustom.FindStringSubmatch(name); match != nil {
		return cpuAndMemory(parseDigits(match[1]), parseDigits(match[2])), nil
	}
	if match := ibmProfile.FindStringSubmatch(name); match != nil {
		return cpuAndMemory(parseDigits(match[1]), parseDigits(match[2])*mibPerGiB), nil
	}
	return nil, fmt.Errorf("instance type %q does not exist", name)
}

func parseDigits(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

func cpuAndMemory(cpus, memoryMiB int64) corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(cpus, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memoryMiB*bytesPerMiB, resource.BinarySI),
	}
}
