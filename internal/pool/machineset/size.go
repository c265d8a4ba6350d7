package machineset

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/phrase"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// SizeOf returns the Machine size that a MachineSet's providerSpec states. A fractional PowerVS processor counts as one.
func SizeOf(set *machinev1.MachineSet) v1alpha1.Size {
	p, _ := providerSpecOf(set)
	return p.size()
}

// HasSize reports whether a providerSpec matches every field of the size that is set.
func HasSize(spec machinev1.ProviderSpec, want v1alpha1.Size) bool {
	p, _ := decodeProviderSpec(spec)
	have := p.size()
	matches := func(have, want *resource.Quantity) bool { return want == nil || have != nil && have.Cmp(*want) == 0 }
	return (want.InstanceType == "" || want.InstanceType == have.InstanceType) && (want.CPUs == 0 || want.CPUs == have.CPUs) &&
		matches(have.Memory, want.Memory) && matches(have.Disk, want.Disk)
}

// Resize returns the top-level providerSpec fields that a new size changes, with nil for the fields to remove.
// Each warning is a clause, for the caller to put into a sentence.
func Resize(set *machinev1.MachineSet, size v1alpha1.Size) (changed map[string]any, warnings []string, err error) {
	p, err := providerSpecOf(set)
	if err != nil {
		return nil, nil, err
	}
	before := runtime.DeepCopyJSON(p.spec)
	if warnings, err = p.resize(size, archOf(set, p)); err != nil {
		return nil, nil, err
	}
	changed = map[string]any{}
	for key := range sets.KeySet(before).Union(sets.KeySet(p.spec)) {
		if !reflect.DeepEqual(before[key], p.spec[key]) {
			changed[key] = p.spec[key]
		}
	}
	return changed, warnings, nil
}

func (p providerSpec) size() v1alpha1.Size {
	size := v1alpha1.Size{InstanceType: p.spec.text(p.instanceType), Disk: p.disk.read(p.spec)}
	if size.InstanceType == "" {
		size.CPUs = int32(p.cpuCount())
		size.Memory = p.memory.read(p.spec)
	}
	return size
}

// DescribeSize returns text such as "m6i.xlarge" or "8 CPUs, 32Gi". It leaves out the disk, so the result may be "".
func DescribeSize(size v1alpha1.Size) string {
	var parts []string
	if size.InstanceType != "" {
		parts = append(parts, size.InstanceType)
	}
	if size.CPUs > 0 {
		parts = append(parts, phrase.Count(int(size.CPUs), "CPU"))
	}
	if size.Memory != nil {
		parts = append(parts, size.Memory.String())
	}
	return strings.Join(parts, ", ")
}

// sizeFields lists the fields that decide CPUs and memory.
func (p platform) sizeFields() []string {
	paths := append([]string{p.instanceType, p.memory.path}, p.cpuFields...)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (p providerSpec) cpuCount() int64 {
	if len(p.cpuFields) == 0 {
		return 0
	}
	first, _ := strconv.ParseFloat(fmt.Sprint(p.spec.get(p.cpuFields[0])), 64) // PowerVS allows a string such as "0.5".
	count := int64(math.Ceil(first))
	for _, path := range p.cpuFields[1:] {
		count *= max(1, p.spec.number(path))
	}
	return count
}

// setCPUs keeps the existing cores and threads per socket, as far as they divide the new number of CPUs.
func (p providerSpec) setCPUs(count int64) {
	for _, path := range slices.Backward(p.cpuFields[1:]) {
		factor := gcd(count, max(1, p.spec.number(path)))
		p.spec.set(path, factor)
		count /= factor
	}
	p.spec.set(p.cpuFields[0], count)
	if cores := p.spec.number(p.coresPerSocket); cores > 0 {
		p.spec.set(p.coresPerSocket, gcd(count, cores))
	}
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// resize validates and writes the fields of the size that are set. arch is the architecture of the boot image, if known.
func (p providerSpec) resize(size v1alpha1.Size, arch string) (warnings []string, err error) {
	if err := p.checkSizeFields(size); err != nil {
		return nil, err
	}
	if p.validateSize != nil {
		warning, err := p.validateSize(p.spec, size)
		if err != nil {
			return nil, err
		}
		if warning != "" {
			warnings = append(warnings, warning)
		}
	}
	if err := p.setSize(size, arch); err != nil {
		return nil, err
	}
	return append(warnings, p.minimumSizeWarnings()...), nil
}

func (p providerSpec) setSize(size v1alpha1.Size, arch string) error {
	if size.InstanceType != "" {
		if err := p.setInstanceType(size.InstanceType, arch); err != nil {
			return err
		}
	}
	if size.CPUs > 0 {
		p.setCPUs(int64(size.CPUs))
	}
	if size.Memory != nil {
		if err := p.memory.write(p.spec, *size.Memory); err != nil {
			return fmt.Errorf("memory cannot be %s on %s: %w", size.Memory, p.name, err)
		}
	}
	if size.Disk != nil {
		if err := p.disk.write(p.spec, *size.Disk); err != nil {
			return fmt.Errorf("disk cannot be %s on %s: %w", size.Disk, p.name, err)
		}
	}
	if size.CPUs > 0 && size.Memory != nil {
		delete(p.spec, p.instanceType) // On oVirt an instance type would override the CPUs and memory.
	}
	return nil
}

// checkSizeFields refuses a field of the size that the platform lacks, and says which field to use instead.
func (p providerSpec) checkSizeFields(size v1alpha1.Size) error {
	hasInstanceType := size.InstanceType != ""
	hasCPUsOrMemory := size.CPUs != 0 || size.Memory != nil
	switch {
	case len(p.sizeFields()) == 0 && (hasInstanceType || hasCPUsOrMemory || size.Disk != nil):
		return fmt.Errorf("on %s the host decides the size; omit instanceType, cpus, memory and disk", p.name)
	case hasInstanceType && p.instanceType == "":
		return fmt.Errorf("%s has no instanceType; use cpus and memory instead", p.name)
	case hasCPUsOrMemory && p.cpuFields == nil:
		return fmt.Errorf("%s does not take cpus or memory; use instanceType instead", p.name)
	case hasInstanceType && hasCPUsOrMemory:
		return errors.New("instanceType would override cpus and memory; use one or the other")
	case size.CPUs < 0:
		return fmt.Errorf("cpus cannot be %d", size.CPUs)
	case hasCPUsOrMemory && p.spec.has(p.instanceType) && (size.CPUs == 0 || size.Memory == nil):
		return errors.New("the MachineSet uses an instance type; set both cpus and memory, or use instanceType instead")
	case size.Disk != nil && p.disk.path == "":
		return fmt.Errorf("on %s the image decides the disk; omit disk", p.name)
	}
	return nil
}

// setInstanceType sets the instance type, and removes the fields for CPUs and memory that it takes the place of.
func (p providerSpec) setInstanceType(name, arch string) error {
	switch info := p.instanceTypeNamed(name); {
	case info.accelerated:
		return fmt.Errorf("instanceType %q has a GPU or another accelerator; use a general-purpose or memory-optimized type", name)
	case info.arch != "" && arch != "" && info.arch != arch:
		return fmt.Errorf("instanceType %q is %s, but the MachineSet's image is %s; "+
			"use an %[3]s instanceType, or name an %[2]s MachineSet in machines.from", name, info.arch, arch)
	}
	for _, path := range p.sizeFields() {
		key, _, _ := strings.Cut(path, ".")
		delete(p.spec, key)
	}
	p.spec.set(p.instanceType, name)
	return nil
}
