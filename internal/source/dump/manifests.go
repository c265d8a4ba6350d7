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
	inferred := m.inferCoverage(kind)
	headers := m.headers()
	// A header claims that a kind is complete even if no readable file has it. The objects that the readable files lack may
	// be in an unreadable file, so the claim cannot be trusted if there is one.
	mayLackObjects := !inferred.Complete && (len(kind.OnlyObjects) == 0 || len(inferred.Namespaces) == 0)
	for _, f := range m {
		if f.err != nil && (f.contentUnknown || f.kindsInText.Has(kind.Kind) || mayLackObjects && len(headers) > 0) {
			return cluster.KindCoverage{Reason: f.unreadableReason()}
		}
	}
	if len(headers) == 0 {
		return inferred
	}
	var declared cluster.KindCoverage
	for _, h := range headers {
		declared = unionCoverage(declared, h.coverage(kind))
	}
	return declared
}

// inferCoverage is the coverage of files without a header. It assumes that if the files have one object of a kind, they have
// all objects of that kind in the same namespace or, for a cluster-scoped kind, in the cluster.
func (m manifests) inferCoverage(kind cluster.Kind) cluster.KindCoverage {
	if len(kind.OnlyObjects) > 0 {
		return cluster.KindCoverage{Namespaces: namespacesWithAllNames(kind, m)}
	}
	namespaces := sets.New(lists.Map(objectsOf(kind, m), cluster.Object.GetNamespace)...)
	if kind.Namespaced && kind.Namespace == "" {
		return cluster.KindCoverage{Namespaces: namespaces}
	}
	listed := slices.ContainsFunc(m, func(f *file) bool { return slices.Contains(f.listedKinds, kind.GroupKind()) })
	return cluster.KindCoverage{Complete: listed || len(namespaces) > 0}
}
