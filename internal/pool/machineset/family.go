package machineset

import (
	"fmt"
	"regexp"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Family returns the sizes that differ from a size only in CPUs and memory, from the smallest to the largest. They start at four
// CPUs, as Red Hat's guideline for infra nodes does. It returns nil if an instance type's name does not reveal its size.
func Family(platform configv1.PlatformType, size v1alpha1.Size) []v1alpha1.Size {
	if size.InstanceType == "" {
		if size.CPUs == 0 || size.Memory == nil {
			return nil
		}
		return customSizes(platform)
	}
	var names []string
	switch platform {
	case configv1.AWSPlatformType:
		names = awsFamily(size.InstanceType)
	case configv1.AzurePlatformType:
		names = azureFamily(size.InstanceType)
	case configv1.GCPPlatformType:
		names = gcpFamily(size.InstanceType)
	case configv1.IBMCloudPlatformType:
		names = ibmFamily(size.InstanceType)
	default:
	}
	return lists.Map(names, func(name string) v1alpha1.Size { return v1alpha1.Size{InstanceType: name} })
}

// customSizes are the usual sizes on a platform that takes any number of CPUs and any amount of memory.
func customSizes(platform configv1.PlatformType) (sizes []v1alpha1.Size) {
	cpus := []int32{4, 8, 16, 32, 48, 64}
	memoryGiB := []int64{16, 24, 32, 48, 64, 96, 128, 192, 256}
	if platform == configv1.PowerVSPlatformType {
		// A processor has eight threads, and a machine needs 32 GiB.
		cpus = []int32{1, 2, 4, 8}
		memoryGiB = []int64{32, 48, 64, 96, 128, 192, 256}
	}
	for _, n := range cpus {
		for _, gib := range memoryGiB {
			sizes = append(sizes, v1alpha1.Size{CPUs: n, Memory: resource.NewQuantity(gib*gibibyte, resource.BinarySI)})
		}
	}
	return sizes
}

// namesInSeries returns the name of each instance type of a series. name formats one size, such as a number of CPUs. The sizes
// come from exceptions if that lists the series, and from usual otherwise.
func namesInSeries(series string, usual []int, exceptions map[string][]int, name func(int) string) []string {
	if numbers, ok := exceptions[series]; ok {
		return lists.Map(numbers, name)
	}
	return lists.Map(usual, name)
}

// awsFamily follows cluster-autoscaler/cloudprovider/aws/ec2_instance_types.go of kubernetes/autoscaler.
func awsFamily(name string) []string {
	series, _, _ := strings.Cut(name, ".")
	if parseAWSInstanceType(series+".xlarge").cpus == 0 {
		return nil
	}
	exceptions := map[string][]int{"c5": {1, 2, 4, 9, 12, 18}, "c5d": {1, 2, 4, 9, 12, 18}, "m4": {1, 2, 4, 10, 16}, "m5zn": {1, 2, 3, 6, 12}}
	return namesInSeries(series, []int{1, 2, 4, 8, 12, 16}, exceptions, func(multiple int) string {
		return strings.Replace(fmt.Sprintf("%s.%dxlarge", series, multiple), ".1xlarge", ".xlarge", 1)
	})
}

// azureSeries leaves out the isolated sizes, which have the feature i, and those with constrained CPUs.
var azureSeries = regexp.MustCompile(`(?i)^(Standard_[DEF])\d+([a-hj-z]*_v\d)$`)

// azureFamily follows cluster-autoscaler/cloudprovider/azure/azure_instance_types.go of kubernetes/autoscaler.
func azureFamily(name string) []string {
	m := azureSeries.FindStringSubmatch(name)
	if m == nil {
		return nil
	}
	prefix, suffix := m[1], m[2] // The number of CPUs is between them.
	if parseAzureVMSize(strings.ToLower(prefix+"4"+suffix)).cpus == 0 {
		return nil
	}
	exceptions := map[string][]int{"standard_eps_v5": {4, 8, 16, 32}, "standard_epds_v5": {4, 8, 16, 32}}
	return namesInSeries(strings.ToLower(prefix+suffix), []int{4, 8, 16, 32, 48}, exceptions, func(cpus int) string {
		return fmt.Sprint(prefix, cpus, suffix)
	})
}

func gcpFamily(name string) []string {
	if m := gcpCustom.FindStringSubmatch(name); m != nil {
		const mibPerCPU = 4096
		prefix := strings.TrimPrefix(m[1]+"-custom", "-")
		return lists.Map([]int{4, 8, 16, 32}, func(cpus int) string { return fmt.Sprintf("%s-%d-%d", prefix, cpus, cpus*mibPerCPU) })
	}
	m := gcpName.FindStringSubmatch(name)
	if m == nil || m[0] != name || parseGCPMachineType(name).cpus == 0 {
		return nil
	}
	series, class := m[1], m[2]
	upTo60 := []int{4, 8, 16, 30, 60}
	exceptions := map[string][]int{"c2": upTo60, "c3d": upTo60, "c3": {4, 8, 22, 44}, "e2": {4, 8, 16}}
	return namesInSeries(series, []int{4, 8, 16, 32}, exceptions, func(cpus int) string {
		return fmt.Sprintf("%s-%s-%d", series, class, cpus)
	})
}

func ibmFamily(name string) []string {
	info := parseIBMProfile(name)
	if info.cpus == 0 || info.accelerated || info.arch != amd64 {
		return nil
	}
	series, _, _ := strings.Cut(name, "-")
	return lists.Map([]int64{4, 8, 16, 32, 48}, func(cpus int64) string {
		return fmt.Sprintf("%s-%dx%d", series, cpus, cpus*info.memory/info.cpus/gibibyte)
	})
}
