package pool

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// Bounds are one MachineSet's share of a pool's machines.autoscale. A MachineSet whose Max is 0 has no MachineAutoscaler.
type Bounds struct{ Min, Max int32 }

// String returns the value of the autoscale annotation.
func (b Bounds) String() string { return fmt.Sprintf("%d-%d", b.Min, b.Max) }

func parseBounds(lower, upper string) (Bounds, bool) {
	least, lowerErr := strconv.ParseInt(lower, 10, 32)
	most, upperErr := strconv.ParseInt(upper, 10, 32)
	if lowerErr != nil || upperErr != nil || least < 0 || most < least {
		return Bounds{}, false
	}
	return Bounds{int32(least), int32(most)}, true
}

// RecordedBounds returns the bounds that oc-infra has recorded on a MachineSet, which may be nil. They outlast the
// MachineAutoscaler, which is deleted while a machine is replaced.
func RecordedBounds(set *machinev1.MachineSet) (Bounds, bool) {
	if set == nil {
		return Bounds{}, false
	}
	lower, upper, _ := strings.Cut(set.Annotations[v1alpha1.AutoscaleAnnotation], "-")
	b, ok := parseBounds(lower, upper)
	return b, ok && b.Max <= maxReplicas
}

// ActiveBounds returns the bounds within which the cluster autoscaler scales a MachineSet now.
func ActiveBounds(set *machinev1.MachineSet) (Bounds, bool) {
	return parseBounds(cmp.Or(set.Annotations[cluster.AutoscalerMinAnnotation], "0"), set.Annotations[cluster.AutoscalerMaxAnnotation])
}

// AutoscalerRef refers to the MachineAutoscaler that oc-infra creates for the named MachineSet.
func AutoscalerRef(set string) cluster.Ref {
	return cluster.MachineAutoscalers.Ref(cluster.MachineNamespace, "oc-infra-"+set)
}

// AutoscalerTarget returns the name of the MachineSet that a MachineAutoscaler scales, or "".
func AutoscalerTarget(autoscaler cluster.Object) string {
	u, ok := autoscaler.(*unstructured.Unstructured)
	if !ok {
		return ""
	}
	name, _, _ := unstructured.NestedString(u.Object, "spec", "scaleTargetRef", "name")
	return name
}

// OtherAutoscaler describes what scales a MachineSet, if that is not a MachineAutoscaler that oc-infra created. Otherwise it
// returns "". s must be a Snapshot that Disown has returned.
func OtherAutoscaler(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	if autoscaler := otherAutoscalerObject(s, set.Name); autoscaler != nil {
		return "MachineAutoscaler " + autoscaler.GetName()
	}
	switch owner := set.Annotations[cluster.AutoscalerOwnerAnnotation]; {
	case !IsAutoscaled(set), owner == AutoscalerRef(set.Name).Path():
		return ""
	case owner != "":
		return "MachineAutoscaler " + strings.TrimPrefix(owner, cluster.MachineNamespace+"/")
	}
	return "the annotation " + cluster.AutoscalerMaxAnnotation
}

func otherAutoscalerObject(s *cluster.Snapshot, set string) *unstructured.Unstructured {
	autoscaler, _ := lists.Find(cluster.List[*unstructured.Unstructured](s, cluster.MachineAutoscalers), func(o *unstructured.Unstructured) bool {
		return AutoscalerTarget(o) == set && !IsCreated(o)
	})
	return autoscaler
}

// otherBounds returns the bounds of a MachineSet that OtherAutoscaler describes. They never depend on its present replicas.
func otherBounds(s *cluster.Snapshot, set *machinev1.MachineSet) Bounds {
	b, _ := ActiveBounds(set)
	if autoscaler := otherAutoscalerObject(s, set.Name); autoscaler != nil {
		least, _, _ := unstructured.NestedInt64(autoscaler.Object, "spec", "minReplicas")
		most, _, _ := unstructured.NestedInt64(autoscaler.Object, "spec", "maxReplicas")
		b = Bounds{int32(min(max(least, 0), maxReplicas)), int32(min(max(most, 0), maxReplicas))}
	}
	return Bounds{min(b.Min, maxReplicas), min(b.Max, maxReplicas)}
}

// spreadBounds divides a pool's min and max among its MachineSets, which are in the order in which they get machines. It starts
// from the recorded bounds, so that the shares stay as they are while the autoscaler adds and removes machines.
func spreadBounds(s *cluster.Snapshot, p *Pool) {
	total := Bounds(*p.Machines.Autoscale)
	var shares []*Bounds
	for i := range p.Sets {
		set := &p.Sets[i]
		if set.Existing != nil && OtherAutoscaler(s, set.Existing) != "" {
			other := otherBounds(s, set.Existing)
			total = Bounds{total.Min - other.Min, total.Max - other.Max}
			continue
		}
		set.Bounds = &Bounds{}
		if !p.wantsZone(set.Zone) {
			continue
		}
		share, recorded := RecordedBounds(set.Existing)
		if !recorded {
			share = Bounds{set.Replicas, set.Replicas}
		}
		*set.Bounds, shares = share, append(shares, set.Bounds)
	}
	total.Min = max(total.Min, 0)
	total.Max = max(total.Max, total.Min)

	// As with replicas, each zone that the layout names gets a machine if there are enough.
	var leastMin int32
	if len(p.Machines.Zones) > 0 && len(shares) <= int(total.Min) {
		leastMin = 1
	}
	balance(shares, total.Min, func(b *Bounds) *int32 { return &b.Min }, func(*Bounds) int32 { return leastMin })
	// Every MachineSet may get a machine, if max is high enough for that.
	var leastMax int32
	if lists.Count(shares, func(b *Bounds) bool { return b.Min == 0 }) <= int(total.Max-total.Min) {
		leastMax = 1
	}
	balance(shares, total.Max, func(b *Bounds) *int32 { return &b.Max }, func(b *Bounds) int32 { return max(b.Min, leastMax) })

	for i := range p.Sets {
		if set := &p.Sets[i]; set.Bounds != nil {
			set.Replicas = min(max(set.Replicas, set.Bounds.Min), set.Bounds.Max)
		}
	}
	p.Sets = slices.DeleteFunc(p.Sets, func(set Set) bool { return set.Existing == nil && set.Bounds.Max == 0 })
	slices.SortFunc(p.Sets, func(a, b Set) int { return cmp.Compare(a.Name, b.Name) })
}

// balance raises the smallest values or lowers the largest, one at a time, until they sum to total. None ends below its floor,
// and the floors must not sum to more than total. Earlier shares are raised first and lowered last.
func balance(shares []*Bounds, total int32, value func(*Bounds) *int32, floor func(*Bounds) int32) {
	missing := total
	for _, b := range shares {
		*value(b) = max(*value(b), floor(b))
		missing -= *value(b)
	}
	byValue := func(a, b *Bounds) int { return cmp.Compare(*value(a), *value(b)) }
	for ; missing > 0 && len(shares) > 0; missing-- {
		*value(slices.MinFunc(shares, byValue))++
	}
	for ; missing < 0; missing++ {
		aboveFloor := lists.Filter(shares, func(b *Bounds) bool { return *value(b) > floor(b) })
		slices.Reverse(aboveFloor)
		*value(slices.MaxFunc(aboveFloor, byValue))--
	}
}
