package dump

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/source"
)

// combine returns what the inputs saw between them, and their objects in rising precedence.
func combine(inputs []input, kinds []cluster.Kind) (cluster.Origin, []cluster.Object) {
	origin := cluster.Origin{Coverage: cluster.Coverage{}}
	var objects []cluster.Object
	for _, c := range slices.Concat(inputs...) {
		for _, f := range c.files() {
			objects = append(objects, f.objects...)
			origin.Warnings = append(origin.Warnings, f.warnings()...)
		}
		for _, kind := range kinds {
			origin.Coverage[kind.GroupKind()] = union(origin.Coverage[kind.GroupKind()], c.sight(kind))
		}
		origin.CapturedAt = earliest(origin.CapturedAt, c.capturedAt())
	}
	for _, kind := range kinds {
		// The Snapshot's own wording needs a resource.
		if sight := origin.Coverage[kind.GroupKind()]; kind.Resource == "" && !sight.Complete && sight.Reason == "" {
			sight.Reason = "the input does not list every " + source.Name(kind)
			origin.Coverage[kind.GroupKind()] = sight
		}
	}
	return origin, objects
}

func (f *file) warnings() []string {
	if f.err != nil {
		return []string{f.failure().Error()}
	}
	var warnings []string
	for _, doubt := range f.doubts {
		warnings = append(warnings, fmt.Sprintf("%s: %v", f.label, doubt))
	}
	for _, h := range f.headers {
		warnings = append(warnings, h.Warnings...)
	}
	return warnings
}

func sawAny(coverage cluster.Coverage) bool {
	for _, sight := range coverage {
		if sight.Complete || len(sight.Namespaces) > 0 {
			return true
		}
	}
	return false
}

// identity is a cluster's ID or infrastructure name, and the file that gave it.
type identity struct{ value, label string }

// checkOneCluster refuses dumps of different clusters. A path without Nodes is an overlay rather than a dump, and may
// replace another's ClusterVersion.
func checkOneCluster(inputs []input) error {
	dumps := map[string]identity{}
	for _, in := range inputs {
		files, known := in.files(), map[string]identity{}
		if len(objectsOf(cluster.Nodes, files)) > 0 {
			known = dumps
		}
		for _, f := range files {
			for _, o := range f.objects {
				what, value := identify(o)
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

func identify(o cluster.Object) (what, value string) {
	switch o := o.(type) {
	case *configv1.ClusterVersion:
		return "cluster ID", string(o.Spec.ClusterID)
	case *configv1.Infrastructure:
		if !masked(o.Status.InfrastructureName) {
			return "infrastructure name", o.Status.InfrastructureName
		}
	}
	return "", ""
}

// union is what two inputs saw between them. The first one's reason stands.
func union(a, b cluster.KindCoverage) cluster.KindCoverage {
	if a.Complete || b.Complete {
		return cluster.KindCoverage{Complete: true}
	}
	return cluster.KindCoverage{Namespaces: a.Namespaces.Union(b.Namespaces), Reason: cmp.Or(a.Reason, b.Reason)}
}

// namedPresent returns the namespaces from which the files have every object that Kind.Only names.
func namedPresent(kind cluster.Kind, files []*file) sets.Set[string] {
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
		objects = append(objects, filter.Where(f.objects, func(o cluster.Object) bool {
			return o.GetObjectKind().GroupVersionKind().GroupKind() == kind.GroupKind()
		})...)
	}
	return objects
}

// earliest ignores a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
