package nodepool

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// platform says where a NodePool of one platform has its size and its location. The paths start at spec.platform, and an
// empty path means that the platform has no such field.
type platform struct {
	instanceType, cpus, memory, disk string
	// diskInGiB is true if the disk is a number of gibibytes, and false if it is a quantity.
	diskInGiB bool
	// location has the fields that decide the zone. It is empty if a NodePool cannot choose a zone on this platform.
	location []string
}

// platforms is keyed by spec.platform.type.
var platforms = map[string]platform{
	"AWS":       {instanceType: "aws.instanceType", disk: "aws.rootVolume.size", diskInGiB: true, location: []string{"aws.subnet"}},
	"Azure":     {instanceType: "azure.vmSize", disk: "azure.osDisk.sizeGiB", diskInGiB: true, location: []string{"azure.availabilityZone"}},
	"OpenStack": {instanceType: "openstack.flavor", location: []string{"openstack.availabilityZone"}},
	"KubeVirt":  {cpus: "kubevirt.compute.cores", memory: "kubevirt.compute.memory", disk: "kubevirt.rootVolume.persistent.size"},
	"Agent":     {},
}

var awsPlacement = platformField("aws.placement")

func platformField(path string) edit.Field {
	return edit.At(append([]string{"spec", "platform"}, strings.Split(path, ".")...)...)
}

func (np *NodePool) get(field edit.Field) any {
	value, _, _ := unstructured.NestedFieldNoCopy(np.Object.Object, field.Path...) // A field of the wrong type counts as unset.
	return value
}

// CheckPlatform returns an error if oc-infra cannot clone a NodePool of this platform.
func (np *NodePool) CheckPlatform() error {
	if _, known := platforms[np.Spec.Platform.Type]; !known {
		return fmt.Errorf("%s has spec.platform.type %q, and oc-infra can clone only NodePools of %s",
			np.Ref(), np.Spec.Platform.Type, phrase.List(slices.Sorted(maps.Keys(platforms))))
	}
	return nil
}

// IsSpot reports whether the NodePool's machines are spot instances, which the cloud can take away.
func (np *NodePool) IsSpot() bool { return np.get(awsPlacement.Child("marketType")) == "Spot" }

// Neighbors returns the NodePool's own nodes, followed by the nodes of the other NodePools in the same subnet or availability zone.
func (np *NodePool) Neighbors(all []*NodePool) []*corev1.Node {
	nodes := slices.Clone(np.Nodes)
	for _, other := range lists.Filter(all, np.hasSameLocation) {
		nodes = lists.AppendUnique(nodes, other.Nodes...)
	}
	return nodes
}

func (np *NodePool) hasSameLocation(other *NodePool) bool {
	for _, path := range platforms[np.Spec.Platform.Type].location {
		if !reflect.DeepEqual(np.get(platformField(path)), other.get(platformField(path))) {
			return false
		}
	}
	return true
}

// Zone returns the zone of the NodePool's machines, or "" if it is not known or there are several.
func (np *NodePool) Zone(all []*NodePool) string {
	if zones := cluster.Zones(np.Neighbors(all)); len(zones) == 1 {
		return zones[0]
	}
	return ""
}

// Size returns the NodePool's instance type, or its CPUs and memory.
func (np *NodePool) Size() (size v1alpha1.Size) {
	paths := platforms[np.Spec.Platform.Type]
	size.InstanceType, _ = np.get(platformField(paths.instanceType)).(string)
	cpus, _ := np.get(platformField(paths.cpus)).(int64)
	size.CPUs = int32(min(cpus, math.MaxInt32))
	size.Memory = np.quantity(paths.memory)
	return size
}

func (np *NodePool) quantity(path string) *resource.Quantity {
	q, err := resource.ParseQuantity(fmt.Sprint(np.get(platformField(path))))
	if err != nil {
		return nil
	}
	return &q
}

// Resize returns the changes that give the NodePool a size, or none if it has that size.
func (np *NodePool) Resize(size v1alpha1.Size) (changes []edit.Change, err error) {
	paths := platforms[np.Spec.Platform.Type]
	current := np.Size()
	set := func(name, path string, value any) {
		if path == "" {
			err = cmp.Or(err, fmt.Errorf("machines.%s cannot be set for a NodePool of platform %s", name, np.Spec.Platform.Type))
		}
		changes = append(changes, edit.Change{Field: platformField(path), Value: value, Unrecorded: true})
	}
	differs := func(want, have *resource.Quantity) bool { return want != nil && (have == nil || !want.Equal(*have)) }
	if size.InstanceType != "" && size.InstanceType != current.InstanceType {
		set("instanceType", paths.instanceType, size.InstanceType)
	}
	if size.CPUs > 0 && size.CPUs != current.CPUs {
		set("cpus", paths.cpus, int64(size.CPUs))
	}
	if differs(size.Memory, current.Memory) {
		set("memory", paths.memory, size.Memory.String())
	}
	if size.Disk != nil && paths.diskInGiB {
		const gibibyte = 1 << 30
		gib := (size.Disk.Value() + gibibyte - 1) / gibibyte // Rounded up.
		if np.get(platformField(paths.disk)) != gib {
			set("disk", paths.disk, gib)
		}
	} else if differs(size.Disk, np.quantity(paths.disk)) {
		set("disk", paths.disk, size.Disk.String())
	}
	return changes, err
}
