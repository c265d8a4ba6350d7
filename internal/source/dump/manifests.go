package dump

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// manifests are the files of one path that lie outside any gather, so that only their content says what they hold.
type manifests []*file

func (m manifests) files() []*file { return m }

func (m manifests) headers() []header {
	var headers []header
	for _, f := range m {
		headers = append(headers, f.headers...)
	}
	return headers
}

func (m manifests) capturedAt() time.Time {
	var at time.Time
	for _, h := range m.headers() {
		at = earliest(at, h.CapturedAt.UTC())
	}
	return at
}

func (m manifests) sight(kind cluster.Kind) cluster.KindCoverage {
	sight := m.inferredSight(kind)
	// The part of a file that is lost may have held a kind that no other file has, or other namespaces' objects.
	mayBeLost := !sight.Complete && (len(kind.Only) == 0 || len(sight.Namespaces) == 0)
	for _, f := range m {
		if f.err != nil && (f.mentioned.Has(kind.Kind) || mayBeLost && len(m.headers()) > 0) {
			return cluster.KindCoverage{Reason: f.unreadable()}
		}
	}
	if headers := m.headers(); len(headers) > 0 {
		sight = cluster.KindCoverage{}
		for _, h := range headers {
			sight = union(sight, h.sight(kind))
		}
	}
	return sight
}

func (m manifests) inferredSight(kind cluster.Kind) cluster.KindCoverage {
	if len(kind.Only) > 0 {
		return cluster.KindCoverage{Namespaces: namedPresent(kind, m)}
	}
	namespaces := sets.New[string]()
	for _, o := range objectsOf(kind, m) {
		namespaces.Insert(o.GetNamespace())
	}
	if kind.Namespaced && kind.Namespace == "" {
		return cluster.KindCoverage{Namespaces: namespaces}
	}
	listed := slices.ContainsFunc(m, func(f *file) bool { return slices.Contains(f.lists, kind.GroupKind()) })
	return cluster.KindCoverage{Complete: listed || len(namespaces) > 0}
}
