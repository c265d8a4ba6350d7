package dump

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source"
)

// combine returns all objects of the inputs, and their joint coverage: which kinds and namespaces they hold in full. Later
// objects take precedence over earlier ones.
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
			origin.Coverage[kind.GroupKind()] = union(origin.Coverage[kind.GroupKind()], set.coverage(kind))
		}
		origin.CapturedAt = earliest(origin.CapturedAt, set.capturedAt())
	}
	for _, kind := range kinds {
		// The default reason of Snapshot.WhyIncomplete names the resource, which is unknown for this kind.
		if coverage := origin.Coverage[kind.GroupKind()]; kind.Resource == "" && !coverage.Complete && coverage.Reason == "" {
			coverage.Reason = "the input does not list every " + source.Name(kind)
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

func coversAnything(all cluster.Coverage) bool {
	for _, coverage := range all {
		if coverage.Complete || len(coverage.Namespaces) > 0 {
			return true
		}
	}
	return false
}

// identity is a cluster's ID or infrastructure name, and the file that gave it.
type identity struct{ value, label string }

// checkOneCluster refuses dumps of different clusters. An input without Nodes is not a dump but a set of overrides, so it
// may replace the ClusterVersion of another input.
func checkOneCluster(inputs []input) error {
	dumps := map[string]identity{}
	for _, in := range inputs {
		files, known := in.files(), map[string]identity{}
		if len(objectsOf(cluster.Nodes, files)) > 0 {
			known = dumps
		}
		for _, f := range files {
			for _, o := range f.objects {
				what, value := clusterIdentity(o)
				if first, ok := known[what]; ok && value != "" && first.value != value {
					return fmt.Errorf("the input holds two clusters: %s has the %s %q, and %s has %q; name one of them",
						first.label, what, first.value, f.label, value)
				} else if !ok && value != "" {
					known[what] = identity{value, f.label}
				}
			}
		}
	}
	return nil
}

func clusterIdentity(o cluster.Object) (what, value string) {
	switch o := o.(type) {
	case *configv1.ClusterVersion:
		return "cluster ID", string(o.Spec.ClusterID)
	case *configv1.Infrastructure:
		if !isMasked(o.Status.InfrastructureName) {
			return "infrastructure name", o.Status.InfrastructureName
		}
	}
	return "", ""
}

// union returns the joint coverage of two inputs. If both give a reason, it keeps the first.
func union(a, b cluster.KindCoverage) cluster.KindCoverage {
	if a.Complete || b.Complete {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: a.Namespaces.Union(b.Namespaces), Reason: cmp.Or(a.Reason, b.Reason)}
}

// namespacesWithAllNames returns the namespaces from which the files have every object that Kind.Only names.
func namespacesWithAllNames(kind cluster.Kind, files []*file) sets.Set[string] {
	missing, namespaces := sets.New(kind.Only...), sets.New[string]()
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
