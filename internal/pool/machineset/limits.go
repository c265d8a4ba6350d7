package machineset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

// This file has the size checks of the Machine API's validating webhook, other than the fixed range of a bytesField.

// recommendedMinimum is the size below which the webhook admits a Machine with a warning. Zero means no minimum.
type recommendedMinimum struct {
	cpus               int32
	memoryGiB, diskGiB int64
}

// minimumSizeWarnings returns a clause for each field of the size that is below the recommendedMinimum.
func (p providerSpec) minimumSizeWarnings() []string {
	var clauses []string
	add := func(field string, have, least any) {
		clauses = append(clauses, fmt.Sprintf(
			"the Machine API warns that a node may not start with %s: %v, which is below its minimum of %v on %s",
			field, have, least, p.name))
	}
	check := func(field string, have *resource.Quantity, leastGiB int64) {
		if least := resource.NewQuantity(leastGiB*gibibyte, resource.BinarySI); have != nil && have.Cmp(*least) < 0 {
			add(field, have, least)
		}
	}
	size := p.size()
	if size.CPUs > 0 && size.CPUs < p.minimum.cpus {
		add("cpus", size.CPUs, p.minimum.cpus)
	}
	check("memory", size.Memory, p.minimum.memoryGiB)
	check("disk", size.Disk, p.minimum.diskGiB)
	return clauses
}

// confidentialSeries lists the machine series that the webhook accepts on GCP for each value of confidentialCompute.
var confidentialSeries = map[machinev1.ConfidentialComputePolicy][]string{
	machinev1.ConfidentialComputePolicyEnabled: {"n2d", "c2d", "c3d"},
	machinev1.ConfidentialComputePolicySEV:     {"n2d", "c2d", "c3d"},
	machinev1.ConfidentialComputePolicySEVSNP:  {"n2d"},
	machinev1.ConfidentialComputePolicyTDX:     {"c3"},
}

func gcpSeries(machineType string) string {
	series, _, _ := strings.Cut(machineType, "-")
	return series
}

// validateGCPSize accepts the MachineSet's current series even if it is not listed, because a later release may allow it.
func validateGCPSize(spec fields, size v1alpha1.Size) (warning string, err error) {
	policy := machinev1.ConfidentialComputePolicy(spec.text("confidentialCompute"))
	allowed, series := confidentialSeries[policy], gcpSeries(size.InstanceType)
	switch {
	case allowed == nil, series == "", series == gcpSeries(spec.text("machineType")):
	case !slices.Contains(allowed, series):
		return "", fmt.Errorf("instanceType %q cannot be used with confidentialCompute: %s; use an instanceType of the series %s",
			size.InstanceType, policy, strings.Join(allowed, " or "))
	case series == "c3d" && policy == machinev1.ConfidentialComputePolicyEnabled:
		return "the Machine API refuses confidential Machines of the series c3d before OpenShift 4.19", nil
	}
	return "", nil
}

// powerVSSystems has the maximum size of a Machine for each system type that the webhook knows.
var powerVSSystems = map[string]struct {
	processors int32
	memoryGiB  int64
}{
	"s922": {15, 942},
	"e880": {143, 7463},
	"e980": {143, 15307},
}

func validatePowerVSSize(spec fields, size v1alpha1.Size) (warning string, err error) {
	system := cmp.Or(spec.text("systemType"), "s922")
	switch most, known := powerVSSystems[system]; {
	case !known:
	case size.CPUs > most.processors:
		return "", fmt.Errorf("cpus cannot be %d on PowerVS: the system type %s has at most %d processors",
			size.CPUs, system, most.processors)
	case size.Memory != nil && size.Memory.CmpInt64(most.memoryGiB*gibibyte) > 0:
		return "", fmt.Errorf("memory cannot be %s on PowerVS: the system type %s has at most %dGi", size.Memory, system, most.memoryGiB)
	}
	return "", nil
}
