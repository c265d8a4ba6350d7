package dump

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source"
)

// combine returns all objects of the inputs, and an Origin that says which kinds and namespaces the inputs together hold in
// full. If an object occurs twice, the later one in the result takes precedence.
func combine(inputs []input, kinds []cluster.Kind) (cluster.Origin, []cluster.Object) {
	origin := cluster.Origin{Coverage: cluster.Coverage{}}
	var objects []cluster.Object
	for _, set := range slices.Concat(inputs...) {
		for _, f := range set.files() {
			objects = append(objects, f.objects...)
			origin.Warnings = append(origin.Warnings, f.warnings()...)
			for _, h := range f.headers {
				origin.Usage = ptr.Deref(h.Usage, origin.Usage)
			}
		}
		for _, kind := range kinds {
			origin.Coverage[kind.GroupKind()] = unionCoverage(origin.Coverage[kind.GroupKind()], set.coverage(kind))
		}
		origin.CapturedAt = earliest(origin.CapturedAt, set.capturedAt())
	}
	for _, kind := range kinds {
		// Snapshot.WhyIncomplete's default reason names the resource. A layout's custom component has no resource name, so
		// it needs a reason of its own.
		coverage := origin.Coverage[kind.GroupKind()]
		if kind.Resource == "" && !coverage.Complete && coverage.Reason == "" {
			coverage.Reason = "the input does not list every " + source.KindName(kind)
			origin.Coverage[kind.GroupKind()] = coverage
		}
	}
	return origin, objects
}

func (f *file) warnings() []string {
	if f.err != nil {
		return []string{f.failure().Error()}
	}
	warnings := lists.Map(f.typoWarnings, func(typo error) string { return fmt.Sprintf("%s: %v", f.label, typo) })
	for _, h := range f.headers {
		warnings = append(warnings, h.Warnings...)
	}
	return warnings
}

func coversAnyKind(all cluster.Coverage) bool {
	for _, coverage := range all {
		if coverage.Complete || len(coverage.Namespaces) > 0 {
			return true
		}
	}
	return false
}

// unionCoverage returns the coverage of two inputs together. If both give a reason for being incomplete, it keeps a's.
func unionCoverage(a, b cluster.KindCoverage) cluster.KindCoverage {
	if a.Complete || b.Complete {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: a.Namespaces.Union(b.Namespaces), Reason: cmp.Or(a.Reason, b.Reason)}
}

// namespacesWithAllNames is for a kind that is limited to certain names. It returns the namespaces for which the files have
// every one of those objects.
func namespacesWithAllNames(kind cluster.Kind, files []*file) sets.Set[string] {
	missing, namespaces := sets.New(kind.OnlyObjects...), sets.New[string]()
	for _, o := range objectsOf(kind, files) {
		missing.Delete(types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()})
		namespaces.Insert(o.GetNamespace())
	}
	for name := range missing {
		namespaces.Delete(name.Namespace)
	}
	return namespaces
}

func objectsOf(kind cluster.Kind, files []*file) []cluster.Object {
	var objects []cluster.Object
	for _, f := range files {
		objects = append(objects, lists.Filter(f.objects, func(o cluster.Object) bool {
			return o.GetObjectKind().GroupVersionKind().GroupKind() == kind.GroupKind()
		})...)
	}
	return objects
}

// earliest returns the earlier of two times, ignoring a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
