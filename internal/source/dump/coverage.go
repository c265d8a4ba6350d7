package dump

import (
	"cmp"
	"iter"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
)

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
	for o := range objectsOf(kind, files) {
		missing.Delete(types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()})
		namespaces.Insert(o.GetNamespace())
	}
	for name := range missing {
		namespaces.Delete(name.Namespace)
	}
	return namespaces
}

func objectsOf(kind cluster.Kind, files []*file) iter.Seq[cluster.Object] {
	return func(yield func(cluster.Object) bool) {
		for _, f := range files {
			for _, o := range f.objects {
				if o.GetObjectKind().GroupVersionKind().GroupKind() == kind.GroupKind() && !yield(o) {
					return
				}
			}
		}
	}
}

// earliest ignores a zero time.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
