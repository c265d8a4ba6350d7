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

func parseBounds(minText, maxText string) (Bounds, bool) {
	lower, lowerErr := strconv.ParseInt(minText, 10, 32)
	upper, upperErr := strconv.ParseInt(maxText, 10, 32)
	if lowerErr != nil || upperErr != nil || lower < 0 || upper < lower {
		return Bounds{}, false
	}
	return Bounds{Min: int32(lower), Max: int32(upper)}, true
}

// RecordedBounds returns the bounds that oc-infra has recorded in an annotation of a MachineSet. set may be nil. The annotation
// keeps the bounds while the MachineAutoscaler is deleted for the replacement of a Machine.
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
// returns "". s must be a Snapshot that WithoutCopiedMetadata has returned.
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

// otherBounds returns the bounds that the administrator's autoscaler, which OtherAutoscaler describes, gives a MachineSet.
func otherBounds(s *cluster.Snapshot, set *machinev1.MachineSet) Bounds {
	clamp := func(replicas int64) int32 { return int32(min(max(replicas, 0), maxReplicas)) }
	if autoscaler := otherAutoscalerObject(s, set.Name); autoscaler != nil {
		lower, _, _ := unstructured.NestedInt64(autoscaler.Object, "spec", "minReplicas")
		upper, _, _ := unstructured.NestedInt64(autoscaler.Object, "spec", "maxReplicas")
		return Bounds{Min: clamp(lower), Max: clamp(upper)}
	}
	active, _ := ActiveBounds(set)
	return Bounds{Min: min(active.Min, maxReplicas), Max: min(active.Max, maxReplicas)}
}

// spreadBounds divides a pool's autoscale.min and autoscale.max among its MachineSets. Earlier MachineSets get machines first.
// It starts from the recorded bounds, so that the shares do not change while the autoscaler adds and removes machines.
func spreadBounds(s *cluster.Snapshot, p *Pool) {
	total := Bounds(*p.Machines.Autoscale)
	var shares []*Bounds
	for i := range p.Sets {
		set := &p.Sets[i]
		if set.Existing != nil && OtherAutoscaler(s, set.Existing) != "" {
			other := otherBounds(s, set.Existing)
			total.Min -= other.Min
			total.Max -= other.Max
			continue
		}
		if !p.wantsZone(set.Zone) {
			set.Bounds = &Bounds{}
			continue
		}
		share, recorded := RecordedBounds(set.Existing)
		if !recorded {
			share = Bounds{Min: set.Replicas, Max: set.Replicas}
		}
		set.Bounds = &share
		shares = append(shares, &share)
	}
	total.Min = max(total.Min, 0)
	total.Max = max(total.Max, total.Min)

	// Each zone that the layout names keeps at least one machine, if the pool's min is high enough for that.
	var floorOfMin int32
	if len(p.Machines.Zones) > 0 && len(shares) <= int(total.Min) {
		floorOfMin = 1
	}
	balance(shares, total.Min, minField, func(*Bounds) int32 { return floorOfMin })
	// Every MachineSet may get a machine, if the pool's max is high enough for that.
	var floorOfMax int32
	if lists.Count(shares, func(b *Bounds) bool { return b.Min == 0 }) <= int(total.Max-total.Min) {
		floorOfMax = 1
	}
	balance(shares, total.Max, maxField, func(b *Bounds) int32 { return max(b.Min, floorOfMax) })

	for i := range p.Sets {
		if set := &p.Sets[i]; set.Bounds != nil {
			set.Replicas = min(max(set.Replicas, set.Bounds.Min), set.Bounds.Max)
		}
	}
	p.Sets = slices.DeleteFunc(p.Sets, func(set Set) bool { return set.Existing == nil && set.Bounds.Max == 0 })
}

func minField(b *Bounds) *int32 { return &b.Min }
func maxField(b *Bounds) *int32 { return &b.Max }

// balance adjusts one field of the shares until its values sum to total. Each step raises the smallest value or lowers the
// largest by one. No value ends below its floor, so the floors must not sum to more than total. Earlier shares are raised first
// and lowered last.
func balance(shares []*Bounds, total int32, field func(*Bounds) *int32, floor func(*Bounds) int32) {
	missing := total
	for _, b := range shares {
		*field(b) = max(min(*field(b), total), floor(b))
		missing -= *field(b)
	}
	byValue := func(a, b *Bounds) int { return cmp.Compare(*field(a), *field(b)) }
	for ; missing > 0 && len(shares) > 0; missing-- {
		*field(slices.MinFunc(shares, byValue))++
	}
	for ; missing < 0; missing++ {
		aboveFloor := lists.Filter(shares, func(b *Bounds) bool { return *field(b) > floor(b) })
		slices.Reverse(aboveFloor)
		*field(slices.MaxFunc(aboveFloor, byValue))--
	}
}

// IsAutoscaled reports whether a MachineAutoscaler decides a MachineSet's replicas.
func IsAutoscaled(set *machinev1.MachineSet) bool {
	_, ok := set.Annotations[cluster.AutoscalerMaxAnnotation]
	return ok
}
