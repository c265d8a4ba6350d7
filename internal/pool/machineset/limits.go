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
	warn := func(field string, have, minimum any) {
		clauses = append(clauses, fmt.Sprintf(
			"the Machine API warns that a node may not start with %s: %v, which is below its minimum of %v on %s",
			field, have, minimum, p.name))
	}
	warnIfBelow := func(field string, have *resource.Quantity, minimumGiB int64) {
		if minimum := resource.NewQuantity(minimumGiB*gibibyte, resource.BinarySI); have != nil && have.Cmp(*minimum) < 0 {
			warn(field, have, minimum)
		}
	}
	size := p.size()
	if size.CPUs > 0 && size.CPUs < p.minimum.cpus {
		warn("cpus", size.CPUs, p.minimum.cpus)
	}
	warnIfBelow("memory", size.Memory, p.minimum.memoryGiB)
	warnIfBelow("disk", size.Disk, p.minimum.diskGiB)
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

// validateGCPSize checks that a confidential Machine gets a machine series that supports confidential computing. It accepts the
// MachineSet's current series even if confidentialSeries lacks it, because a later release of OpenShift may allow it.
func validateGCPSize(spec fields, size v1alpha1.Size) (warning string, err error) {
	policy := machinev1.ConfidentialComputePolicy(spec.text("confidentialCompute"))
	allowed := confidentialSeries[policy]
	series := gcpSeries(size.InstanceType)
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
	const defaultSystem = "s922"
	system := cmp.Or(spec.text("systemType"), defaultSystem)
	switch limit, known := powerVSSystems[system]; {
	case !known:
	case size.CPUs > limit.processors:
		return "", fmt.Errorf("cpus cannot be %d on PowerVS: the system type %s has at most %d processors",
			size.CPUs, system, limit.processors)
	case size.Memory != nil && size.Memory.CmpInt64(limit.memoryGiB*gibibyte) > 0:
		return "", fmt.Errorf("memory cannot be %s on PowerVS: the system type %s has at most %dGi", size.Memory, system, limit.memoryGiB)
	}
	return "", nil
}
