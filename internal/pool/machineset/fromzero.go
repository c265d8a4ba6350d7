package machineset

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// The annotations that tell the cluster autoscaler what a node would be like, so that it can scale a MachineSet up from zero.
const (
	CPUAnnotation    = capacityPrefix + "cpu"
	MemoryAnnotation = capacityPrefix + "memory"
	LabelsAnnotation = capacityPrefix + "labels"
)

// HasCapacity reports whether a MachineSet has the CPU and memory annotations that scaling from zero needs: either the
// autoscaler's, or those that the platform's controller sets.
func HasCapacity(set *machinev1.MachineSet) bool {
	has := func(key string) bool { return set.Annotations[key] != "" }
	return has(CPUAnnotation) && has(MemoryAnnotation) || has(machinePrefix+"vCPU") && has(machinePrefix+"memoryMb")
}

// Capacity returns the CPU and memory annotations for a MachineSet's template, or nil if the template does not tell its size.
func Capacity(set *machinev1.MachineSet) map[string]string {
	p, _ := providerSpecOf(set)
	cpus, memory := requestedSize(&machinev1.MachineSet{}, p) // The MachineSet's own annotations may describe an earlier size.
	if cpus <= 0 || memory <= 0 {
		return nil
	}
	return map[string]string{
		CPUAnnotation: strconv.FormatInt(cpus, 10), MemoryAnnotation: resource.NewQuantity(memory, resource.BinarySI).String(),
	}
}

// LabelsWithZone returns a MachineSet's labels annotation, with the labels added that give the zone of its nodes. Without them,
// the autoscaler adds no first node for a pod whose volume is in that zone. Entries that the annotation has are kept.
func LabelsWithZone(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	value := set.Annotations[LabelsAnnotation]
	zone := Zone(s, set)
	if zone == "" {
		return value
	}
	entries := strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	labels := ModelNode(s, set, set.Name).Node.Labels
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		isListed := slices.ContainsFunc(entries, func(entry string) bool { return strings.HasPrefix(strings.TrimSpace(entry), key+"=") })
		_, inTemplate := set.Spec.Template.Spec.Labels[key]
		if labels[key] == zone && !isListed && !inTemplate {
			value = strings.TrimPrefix(value+","+key+"="+zone, ",")
		}
	}
	return value
}
