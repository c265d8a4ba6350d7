package pool

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool/machineset"
)

// HealthCheckPrefix precedes a pool's name in the name of the pool's MachineHealthCheck.
const HealthCheckPrefix = "oc-infra-"

var bindingFormat = regexp.MustCompile(`^\d+:[0-9a-f]{16}$`)

// alwaysBound are the kinds that no release has created without the written-on annotation.
var alwaysBound = []cluster.Kind{cluster.MachineAutoscalers, cluster.KubeletConfigs, cluster.NodePools}

// Binding returns the value of the written-on annotation, which identifies the object that oc-infra wrote its metadata
// on. It is a hash, because people copy a MachineSet by replacing its name everywhere in its YAML.
func Binding(o cluster.Object) string {
	ref := cluster.RefOf(o)
	sum := sha256.Sum256([]byte(ref.GroupKind().String() + "/" + ref.Path()))
	return fmt.Sprintf("1:%x", sum[:8])
}

// IsCreated reports whether an object has the label that says that oc-infra created it. A copy has the label too, so
// the answer is reliable only for an object from the Snapshot that Disown returns.
func IsCreated(o metav1.Object) bool { return o.GetLabels()[v1alpha1.CreatedLabel] == "true" }

// OwnAnnotations are the annotations that oc-infra writes. All but the first hold state.
var OwnAnnotations = []string{
	v1alpha1.BindingAnnotation, v1alpha1.PoolAnnotation, v1alpha1.UndoAnnotation, v1alpha1.ReplacingAnnotation, v1alpha1.AutoscaleAnnotation,
}

// HasOwnMetadata reports whether an object has oc-infra's created label, or an annotation with its state.
func HasOwnMetadata(o metav1.Object) bool {
	return IsCreated(o) || slices.ContainsFunc(OwnAnnotations[1:], func(key string) bool { return o.GetAnnotations()[key] != "" })
}

// Unproven is an object that has oc-infra's labels or annotations, but may be a copy of the object that they were written on.
type Unproven struct {
	Object cluster.Object
	// Reason is a clause.
	Reason string
}

// Disown returns the cluster without oc-infra's labels and annotations on the objects that may be copies. A plan that is
// made from the result treats those objects as the administrator's own.
func Disown(s *cluster.Snapshot) (*cluster.Snapshot, []Unproven) {
	var unproven []Unproven
	// MachineSets are first, because a MachineHealthCheck is recognised by the MachineSets that it selects.
	for _, kind := range slices.Concat([]cluster.Kind{cluster.MachineSets, cluster.MachineHealthChecks, cluster.MachineConfigPools}, alwaysBound) {
		var stripped []cluster.Object
		for _, o := range s.Objects(kind) {
			if reason := whyUnproven(s, o); reason != "" {
				unproven, stripped = append(unproven, Unproven{o, reason}), append(stripped, WithoutOwnMetadata(o))
			}
		}
		if len(stripped) > 0 {
			s = s.With(stripped...)
		}
	}
	return s, unproven
}

// WithoutOwnMetadata returns a copy of an object without oc-infra's created label and annotations.
func WithoutOwnMetadata(o cluster.Object) cluster.Object {
	stripped, _ := o.DeepCopyObject().(cluster.Object)
	labels, annotations := stripped.GetLabels(), stripped.GetAnnotations()
	delete(labels, v1alpha1.CreatedLabel)
	for _, key := range OwnAnnotations {
		delete(annotations, key)
	}
	stripped.SetLabels(labels)
	stripped.SetAnnotations(annotations)
	return stripped
}

func whyUnproven(s *cluster.Snapshot, o cluster.Object) string {
	switch binding := o.GetAnnotations()[v1alpha1.BindingAnnotation]; {
	case !HasOwnMetadata(o), binding == Binding(o):
		return ""
	case bindingFormat.MatchString(binding) && !strings.HasPrefix(binding, "1:"):
		return "a newer oc-infra wrote them"
	case bindingFormat.MatchString(binding):
		return "they were written on an object of another name, and copied from there"
	case slices.ContainsFunc(alwaysBound, func(kind cluster.Kind) bool { return kind.GroupKind() == cluster.RefOf(o).GroupKind() }):
		return "the annotation " + v1alpha1.BindingAnnotation + " is missing or damaged"
	}
	// The first release wrote no written-on annotation, so its objects are recognised by the names that it gave them.
	switch o := o.(type) {
	case *machinev1.MachineSet:
		return whyUnprovenSet(s, o)
	case *machinev1.MachineHealthCheck:
		if !coversItsPool(s, o) {
			return "oc-infra names a MachineHealthCheck after the pool whose MachineSets it selects, and this one is not named so"
		}
	default:
		if o.GetName() != ConfigPoolName {
			return "the only MachineConfigPool that oc-infra creates is named " + ConfigPoolName
		}
	}
	return ""
}

func whyUnprovenSet(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	siblings := lists.Filter(s.MachineSets(), func(other *machinev1.MachineSet) bool {
		return other != set && HasOwnMetadata(other) && IsCreated(other) == IsCreated(set) && NameOn(other) == NameOn(set)
	})
	if slices.ContainsFunc(siblings, func(sibling *machinev1.MachineSet) bool { return madeDifferently(set, sibling) }) {
		return "its field managers show that it was not made in the way that the pool's other MachineSets were"
	}
	if !IsCreated(set) {
		return ""
	}
	if slices.ContainsFunc(siblings, func(sibling *machinev1.MachineSet) bool { return madeLater(set, sibling) }) {
		return "it was created long after the pool's other MachineSets, and the layout has not changed since"
	}
	for _, name := range possiblePools(s, set) {
		hasSource := func(set *machinev1.MachineSet) bool { return isCloneFor(s, set, name) }
		// The worker MachineSet that was cloned may have been deleted since, so a name that fits the zone can be enough. But if
		// the pool's other MachineSets still have their sources, this one is more likely a copy that was made for another zone.
		if hasSource(set) || machineset.IsNamedForZone(set, name, machineset.Zone(s, set)) &&
			(hasManager(set, v1alpha1.FieldManager) || !slices.ContainsFunc(siblings, hasSource)) {
			return ""
		}
	}
	return "its name is not one that the recorded layout gives to a MachineSet"
}

// possiblePools returns the pool that a MachineSet's record names or, if that record is damaged or gone, every known pool.
func possiblePools(s *cluster.Snapshot, set *machinev1.MachineSet) []string {
	if name := NameOn(set); name != "" {
		return []string{name}
	}
	names := []string{DefaultName}
	for _, other := range s.MachineSets() {
		if record, _ := recordOf(other); record != nil {
			for _, entry := range record.Layout.Pools {
				names = lists.AppendUnique(names, entry.Name)
			}
		}
	}
	return names
}

// isCloneFor reports whether a MachineSet has the name and the zone that a pool's clone of some other MachineSet gets.
func isCloneFor(s *cluster.Snapshot, set *machinev1.MachineSet, pool string) bool {
	return slices.ContainsFunc(s.MachineSets(), func(source *machinev1.MachineSet) bool {
		return machineset.CloneName(source, pool) == set.Name && machineset.Zone(s, source) == machineset.Zone(s, set)
	})
}

// madeDifferently reports whether the field managers show that a MachineSet was created by another tool than a
// MachineSet of the same pool. An object that is created from the output of `oc get -o yaml` starts with new field managers.
func madeDifferently(set, sibling *machinev1.MachineSet) bool {
	if len(set.ManagedFields) == 0 || len(sibling.ManagedFields) == 0 || hasManager(set, v1alpha1.FieldManager) {
		return false
	}
	return hasManager(sibling, v1alpha1.FieldManager) ||
		hasManager(sibling, "argocd-") && !hasManager(set, "argocd-") ||
		IsCreated(set) && hasManager(set, "kubectl-create") && !hasManager(sibling, "kubectl-create")
}

// madeLater reports whether a MachineSet is much younger than another of its pool, although one run would have created
// both. That is the only sign of a copy in an input that has no field managers.
func madeLater(set, sibling *machinev1.MachineSet) bool {
	record, _ := recordOf(set)
	return len(set.ManagedFields) == 0 && record != nil && record.Revision == 1 &&
		!sibling.CreationTimestamp.IsZero() && set.CreationTimestamp.Sub(sibling.CreationTimestamp.Time) > time.Hour
}

func hasManager(o metav1.Object, prefix string) bool {
	return slices.ContainsFunc(o.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(f.Manager, prefix) })
}

func coversItsPool(s *cluster.Snapshot, check *machinev1.MachineHealthCheck) bool {
	name, named := strings.CutPrefix(check.Name, HealthCheckPrefix)
	selector := check.Spec.Selector
	if !named || len(selector.MatchLabels) > 0 || len(selector.MatchExpressions) != 1 || selector.MatchExpressions[0].Key != cluster.MachineSetLabel {
		return false
	}
	return slices.ContainsFunc(selector.MatchExpressions[0].Values, func(value string) bool {
		set := s.MachineSet(value)
		return set != nil && NameOn(set) == name
	})
}
