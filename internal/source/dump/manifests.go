package dump

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// manifests are the files of one path that are not part of a gather or an Insights archive. Their coverage comes from a
// snapshot header if there is one, and is otherwise inferred from their objects.
type manifests []*file

func (m manifests) files() []*file { return m }

func (m manifests) headers() []header {
	return lists.FlatMap(m, func(f *file) []header { return f.headers })
}

func (m manifests) capturedAt() time.Time {
	var at time.Time
	for _, h := range m.headers() {
		at = earliest(at, h.CapturedAt.UTC())
	}
	return at
}

func (m manifests) coverage(kind cluster.Kind) cluster.KindCoverage {
	coverage := m.inferCoverage(kind)
	// An invalid file may have held a kind that no other file has, or objects of other namespaces.
	mayBeLost := !coverage.Complete && (len(kind.Only) == 0 || len(coverage.Namespaces) == 0)
	for _, f := range m {
		if f.err != nil && (f.kindsInText.Has(kind.Kind) || mayBeLost && len(m.headers()) > 0) {
			return cluster.KindCoverage{Reason: f.unreadable()}
		}
	}
	if headers := m.headers(); len(headers) > 0 {
		coverage = cluster.KindCoverage{}
		for _, h := range headers {
			coverage = union(coverage, h.coverage(kind))
		}
	}
	return coverage
}

// inferCoverage assumes that files with one object of a kind have all of that kind in the same namespace, or in the
// cluster.
func (m manifests) inferCoverage(kind cluster.Kind) cluster.KindCoverage {
	if len(kind.Only) > 0 {
		return cluster.KindCoverage{Namespaces: namespacesWithAllNames(kind, m)}
	}
	namespaces := sets.New(lists.Map(objectsOf(kind, m), cluster.Object.GetNamespace)...)
	if kind.Namespaced && kind.Namespace == "" {
		return cluster.KindCoverage{Namespaces: namespaces}
	}
	listed := slices.ContainsFunc(m, func(f *file) bool { return slices.Contains(f.lists, kind.GroupKind()) })
	return cluster.KindCoverage{Complete: listed || len(namespaces) > 0}
}
