package machineset

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/api/v1alpha1"
)

const (
	mebibyte = 1 << 20
	gibibyte = 1 << 30
)

// SizeOf returns the size of the set's machines, as far as the providerSpec gives it. A fraction of a PowerVS
// processor counts as one.
func SizeOf(set *machinev1.MachineSet) v1alpha1.Size {
	p, _ := providerOf(set)
	return p.size()
}

// HasSize reports whether a providerSpec agrees with every part of the size that is set.
func HasSize(spec machinev1.ProviderSpec, want v1alpha1.Size) bool {
	p, _ := decode(spec)
	have := p.size()
	agrees := func(have, want *resource.Quantity) bool { return want == nil || have != nil && have.Cmp(*want) == 0 }
	return (want.InstanceType == "" || want.InstanceType == have.InstanceType) && (want.CPUs == 0 || want.CPUs == have.CPUs) &&
		agrees(have.Memory, want.Memory) && agrees(have.Disk, want.Disk)
}

// Resize returns the top-level fields of the set's providerSpec that change with its size, with nil for those that go.
// The warnings are clauses about the size.
func Resize(set *machinev1.MachineSet, size v1alpha1.Size) (changed map[string]any, warnings []string, err error) {
	p, err := providerOf(set)
	if err != nil {
		return nil, nil, err
	}
	before := runtime.DeepCopyJSON(p.spec)
	if warnings, err = p.resize(size, archOf(set, p)); err != nil {
		return nil, nil, err
	}
	changed = map[string]any{}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(p.spec))) {
		if !reflect.DeepEqual(before[key], p.spec[key]) {
			changed[key] = p.spec[key]
		}
	}
	return changed, warnings, nil
}

func (p provider) size() v1alpha1.Size {
	size := v1alpha1.Size{InstanceType: p.spec.text(p.instanceType)}
	if size.InstanceType == "" {
		size.CPUs, size.Memory = int32(p.cpuCount()), p.memory.read(p.spec)
	}
	size.Disk = p.disk.read(p.spec)
	return size
}

// Describe returns "m6i.xlarge" or "8 CPUs, 32Gi", or "" if the size has neither. It leaves out the disk.
func DescribeSize(size v1alpha1.Size) string {
	var parts []string
	if size.InstanceType != "" {
		parts = append(parts, size.InstanceType)
	}
	if size.CPUs == 1 {
		parts = append(parts, "1 CPU")
	} else if size.CPUs > 1 {
		parts = append(parts, fmt.Sprintf("%d CPUs", size.CPUs))
	}
	if size.Memory != nil {
		parts = append(parts, size.Memory.String())
	}
	return strings.Join(parts, ", ")
}

// amount is a field that holds memory or disk space.
type amount struct {
	// in finds the object that holds path, if that is not simply the providerSpec.
	in   func(fields) (fields, error)
	path string
	unit int64
	// quantity is set if the field holds "32Gi" rather than a number of units.
	quantity bool
	// least and most are the webhook's limits in units, if it has any.
	least, most int64
}

func (a amount) holder(spec fields) (fields, error) {
	if a.in == nil {
		return spec, nil
	}
	return a.in(spec)
}

func (a amount) read(spec fields) *resource.Quantity {
	holder, err := a.holder(spec)
	if err != nil {
		return nil
	}
	bytes := holder.number(a.path) * a.unit
	if a.quantity {
		q, _ := resource.ParseQuantity(fmt.Sprint(holder.get(a.path))) // Zero if absent or malformed.
		bytes = q.Value()
	}
	if bytes <= 0 {
		return nil
	}
	return resource.NewQuantity(bytes, resource.BinarySI)
}

func (a amount) write(spec fields, q resource.Quantity) error {
	holder, err := a.holder(spec)
	if err != nil {
		return err
	}
	units, suffix := q.Value()/a.unit, map[int64]string{mebibyte: "Mi", gibibyte: "Gi"}[a.unit]
	switch {
	case units < 1 || q.Value()%a.unit != 0:
		return fmt.Errorf("it must be a whole number of %s", suffix)
	case a.most > 0 && (units < a.least || units > a.most):
		return fmt.Errorf("it must be between %d%s and %d%s", a.least, suffix, a.most, suffix)
	case a.quantity:
		holder.set(a.path, resource.NewQuantity(q.Value(), resource.BinarySI).String())
	default:
		holder.set(a.path, units)
	}
	return nil
}

// sizeFields lists the fields that decide CPUs and memory.
func (p platform) sizeFields() []string {
	paths := append([]string{p.instanceType, p.memory.path}, p.cpus...)
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (p provider) cpuCount() int64 {
	if len(p.cpus) == 0 {
		return 0
	}
	first, _ := strconv.ParseFloat(fmt.Sprint(p.spec.get(p.cpus[0])), 64) // PowerVS writes "0.5".
	count := int64(math.Ceil(first))
	for _, path := range p.cpus[1:] {
		count *= max(1, p.spec.number(path))
	}
	return count
}

// setCPUs keeps as much of the source's cores and threads per socket as divides the new count.
func (p provider) setCPUs(count int64) {
	for _, path := range slices.Backward(p.cpus[1:]) {
		factor := gcd(count, max(1, p.spec.number(path)))
		p.spec.set(path, factor)
		count /= factor
	}
	p.spec.set(p.cpus[0], count)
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

// resize checks and writes the parts of the size that are set. arch is that of the set's image, if known.
func (p provider) resize(size v1alpha1.Size, arch string) (warnings []string, err error) {
	if err := p.takes(size); err != nil {
		return nil, err
	}
	if p.admits != nil {
		warning, err := p.admits(p.spec, size)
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
	return append(warnings, p.undersized()...), nil
}

func (p provider) setSize(size v1alpha1.Size, arch string) error {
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
		delete(p.spec, p.instanceType) // On oVirt it would override them.
	}
	return nil
}

// takes says which field to use instead of one that the platform lacks.
func (p provider) takes(size v1alpha1.Size) error {
	named, counted := size.InstanceType != "", size.CPUs != 0 || size.Memory != nil
	switch {
	case len(p.sizeFields()) == 0 && (named || counted || size.Disk != nil):
		return fmt.Errorf("on %s the host decides the size; leave out instanceType, cpus, memory and disk", p.name)
	case named && p.instanceType == "":
		return fmt.Errorf("%s has no instanceType; use cpus and memory instead", p.name)
	case counted && p.cpus == nil:
		return fmt.Errorf("%s does not take cpus or memory; use instanceType instead", p.name)
	case named && counted:
		return errors.New("instanceType would override cpus and memory; use one or the other")
	case size.CPUs < 0:
		return fmt.Errorf("cpus cannot be %d", size.CPUs)
	case counted && p.spec.has(p.instanceType) && (size.CPUs == 0 || size.Memory == nil):
		return errors.New("the set takes its size from an instance type; give both cpus and memory, or use instanceType instead")
	case size.Disk != nil && p.disk.path == "":
		return fmt.Errorf("on %s the image decides the disk; leave disk out", p.name)
	}
	return nil
}

func (p provider) setInstanceType(name, arch string) error {
	switch i := p.instanceNamed(name); {
	case i.accelerated:
		return fmt.Errorf("instanceType %q has a GPU or another accelerator; use a general-purpose or memory-optimized instanceType", name)
	case i.arch != "" && arch != "" && i.arch != arch:
		return fmt.Errorf("instanceType %q is %s and the set's image is %s; use an %[3]s instanceType, or name an %[2]s set in from", name, i.arch, arch)
	}
	for _, path := range p.sizeFields() {
		key, _, _ := strings.Cut(path, ".")
		delete(p.spec, key)
	}
	p.spec.set(p.instanceType, name)
	return nil
}
