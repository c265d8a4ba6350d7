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

// writtenOnFormat matches a value of the written-on annotation, which is VERSION:HASH.
var writtenOnFormat = regexp.MustCompile(`^\d+:[0-9a-f]{16}$`)

// writtenOnVersion starts each value that this release writes.
const writtenOnVersion = "1:"

// alwaysAnnotatedKinds are the kinds to which every release of oc-infra has added the written-on annotation.
var alwaysAnnotatedKinds = []cluster.Kind{cluster.MachineAutoscalers, cluster.KubeletConfigs, cluster.NodePools}

// WrittenOnHash returns the value of the written-on annotation, which identifies the object that oc-infra wrote its metadata on.
// It is a hash and not the name, because people copy a MachineSet by replacing its name everywhere in its YAML.
func WrittenOnHash(o cluster.Object) string {
	ref := cluster.RefOf(o)
	sum := sha256.Sum256([]byte(ref.GroupKind().String() + "/" + ref.Path()))
	return fmt.Sprintf("%s%x", writtenOnVersion, sum[:8])
}

// IsCreated reports whether an object has the label that says that oc-infra created it. A copy has the label too, so
// the answer is reliable only for an object from the Snapshot that WithoutCopiedMetadata returns.
func IsCreated(o metav1.Object) bool { return o.GetLabels()[v1alpha1.CreatedLabel] == "true" }

// stateAnnotations are the annotations in which oc-infra keeps state.
var stateAnnotations = []string{v1alpha1.PoolAnnotation, v1alpha1.UndoAnnotation, v1alpha1.ReplacingAnnotation, v1alpha1.AutoscaleAnnotation}

// OwnAnnotations are the written-on annotation and the annotations in which oc-infra keeps state.
var OwnAnnotations = append([]string{v1alpha1.BindingAnnotation}, stateAnnotations...)

// HasOwnMetadata reports whether an object has oc-infra's created label, or an annotation with its state.
func HasOwnMetadata(o metav1.Object) bool {
	return IsCreated(o) || slices.ContainsFunc(stateAnnotations, func(key string) bool { return o.GetAnnotations()[key] != "" })
}

// Unproven is an object that has oc-infra's labels or annotations, but may be a copy of the object that they were written on.
type Unproven struct {
	Object cluster.Object
	// Reason completes the sentence "The object has oc-infra's labels or annotations, but ...".
	Reason string
}

// WithoutCopiedMetadata returns the cluster without oc-infra's labels and annotations on the objects that may be copies. A plan that is
// made from the result treats those objects as the administrator's own.
func WithoutCopiedMetadata(s *cluster.Snapshot) (*cluster.Snapshot, []Unproven) {
	var unproven []Unproven
	// MachineSets are first, because a MachineHealthCheck is recognised by the MachineSets that it selects.
	kinds := slices.Concat([]cluster.Kind{cluster.MachineSets, cluster.MachineHealthChecks, cluster.MachineConfigPools}, alwaysAnnotatedKinds)
	for _, kind := range kinds {
		var stripped []cluster.Object
		for _, o := range s.Objects(kind) {
			if reason := whyUnproven(s, o); reason != "" {
				unproven = append(unproven, Unproven{Object: o, Reason: reason})
				stripped = append(stripped, WithoutOwnMetadata(o))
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

// whyUnproven says why oc-infra's labels and annotations on an object may have been copied from another object, or returns "".
func whyUnproven(s *cluster.Snapshot, o cluster.Object) string {
	switch writtenOn := o.GetAnnotations()[v1alpha1.BindingAnnotation]; {
	case !HasOwnMetadata(o), writtenOn == WrittenOnHash(o):
		return ""
	case writtenOnFormat.MatchString(writtenOn) && !strings.HasPrefix(writtenOn, writtenOnVersion):
		return "a newer oc-infra wrote them"
	case writtenOnFormat.MatchString(writtenOn):
		return "they were written on an object of another name, and copied from there"
	case slices.ContainsFunc(alwaysAnnotatedKinds, func(kind cluster.Kind) bool { return kind.GroupKind() == cluster.RefOf(o).GroupKind() }):
		return "the annotation " + v1alpha1.BindingAnnotation + " is missing or damaged"
	}
	// The first release wrote no written-on annotation, so its objects are recognised by the names that it gave them.
	switch o := o.(type) {
	case *machinev1.MachineSet:
		return whyUnprovenSet(s, o)
	case *machinev1.MachineHealthCheck:
		if !isNamedAfterItsPool(s, o) {
			return "its name is not " + HealthCheckPrefix + "POOL, where POOL is the pool whose MachineSets it selects"
		}
	default:
		if o.GetName() != ConfigPoolName {
			return "the only MachineConfigPool that oc-infra creates is named " + ConfigPoolName
		}
	}
	return ""
}

// whyUnprovenSet is whyUnproven for a MachineSet without the written-on annotation. It compares the MachineSet with the other
// MachineSets of its pool, and its name with the names that oc-infra gives.
func whyUnprovenSet(s *cluster.Snapshot, set *machinev1.MachineSet) string {
	samePool := lists.Filter(s.MachineSets(), func(other *machinev1.MachineSet) bool {
		return other != set && HasOwnMetadata(other) && IsCreated(other) == IsCreated(set) && RecordedPoolName(other) == RecordedPoolName(set)
	})
	if slices.ContainsFunc(samePool, func(other *machinev1.MachineSet) bool { return createdByAnotherTool(set, other) }) {
		return "its field managers show that it was created by a different tool than the pool's other MachineSets"
	}
	if !IsCreated(set) {
		return ""
	}
	if slices.ContainsFunc(samePool, func(other *machinev1.MachineSet) bool { return createdMuchLater(set, other) }) {
		return "it was created long after the pool's other MachineSets, and the layout has not changed since"
	}
	for _, name := range possiblePools(s, set) {
		hasSource := func(set *machinev1.MachineSet) bool { return isCloneFor(s, set, name) }
		if hasSource(set) {
			return ""
		}
		// The worker MachineSet that was cloned may have been deleted since, so a name that fits the zone can be enough. But if
		// the pool's other MachineSets still have their sources, this one is more likely a copy that was made for another zone.
		sourceMayBeDeleted := hasManager(set, v1alpha1.FieldManager) || !slices.ContainsFunc(samePool, hasSource)
		if sourceMayBeDeleted && machineset.IsNamedForZone(set, name, machineset.Zone(s, set)) {
			return ""
		}
	}
	return "its name is not one that the recorded layout gives to a MachineSet"
}

// possiblePools returns the pool that a MachineSet's record names or, if that record is damaged or gone, every known pool.
func possiblePools(s *cluster.Snapshot, set *machinev1.MachineSet) []string {
	if name := RecordedPoolName(set); name != "" {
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

// createdByAnotherTool reports whether the field managers show that set and other, which are in the same pool, were created by
// different tools. An object that is created from the output of `oc get -o yaml` starts with new field managers.
func createdByAnotherTool(set, other *machinev1.MachineSet) bool {
	if len(set.ManagedFields) == 0 || len(other.ManagedFields) == 0 || hasManager(set, v1alpha1.FieldManager) {
		return false
	}
	return hasManager(other, v1alpha1.FieldManager) ||
		hasManager(other, "argocd-") && !hasManager(set, "argocd-") ||
		IsCreated(set) && hasManager(set, "kubectl-create") && !hasManager(other, "kubectl-create")
}

// createdMuchLater reports whether set is much younger than other, although the layout has never changed and so one run would
// have created both. That is the only sign of a copy in an input that has no field managers.
func createdMuchLater(set, other *machinev1.MachineSet) bool {
	record, _ := recordOf(set)
	layoutNeverChanged := record != nil && record.Revision == 1
	isMuchYounger := !other.CreationTimestamp.IsZero() && set.CreationTimestamp.Sub(other.CreationTimestamp.Time) > time.Hour
	return len(set.ManagedFields) == 0 && layoutNeverChanged && isMuchYounger
}

func hasManager(o metav1.Object, prefix string) bool {
	return slices.ContainsFunc(o.GetManagedFields(), func(f metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(f.Manager, prefix) })
}

// isNamedAfterItsPool reports whether a MachineHealthCheck has the selector that oc-infra writes, and is named after the pool of
// a MachineSet that it selects.
func isNamedAfterItsPool(s *cluster.Snapshot, check *machinev1.MachineHealthCheck) bool {
	name, named := strings.CutPrefix(check.Name, HealthCheckPrefix)
	selector := check.Spec.Selector
	if !named || len(selector.MatchLabels) > 0 || len(selector.MatchExpressions) != 1 || selector.MatchExpressions[0].Key != cluster.MachineSetLabel {
		return false
	}
	return slices.ContainsFunc(selector.MatchExpressions[0].Values, func(value string) bool {
		set := s.MachineSet(value)
		return set != nil && RecordedPoolName(set) == name
	})
}
