// Package clustertest hides parts of a cluster, to test that a rule never passes only because an object could not be read.
package clustertest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
)

// StillReported reports whether a result still has a finding, or lists its rule as not checked. The finding may be about an
// object of another kind, because a pod is reported when its workload is hidden.
func StillReported(f finding.Finding, findings []finding.Finding, unchecked []finding.Unchecked) bool {
	return slices.ContainsFunc(unchecked, func(u finding.Unchecked) bool { return u.Rule == f.Rule && u.Reason != "" }) ||
		slices.ContainsFunc(findings, func(other finding.Finding) bool {
			return other.Rule == f.Rule && other.Object.Namespace == f.Object.Namespace &&
				(other.Object == f.Object || other.Object.Kind != f.Object.Kind)
		})
}

// PartialViews returns Snapshots that each lack one part of s, keyed by a description of that part. The parts are each
// kind, each object that has a finding, the namespaces of those objects, and a fixed random sample of other objects and
// namespaces, whose size is others. The coverage of each Snapshot says what it lacks, as after a forbidden list.
func PartialViews(s *cluster.Snapshot, kinds []cluster.Kind, findings []finding.Finding, others int) map[string]*cluster.Snapshot {
	var objects []cluster.Object
	namespaces := sets.New(cluster.MachineNamespace)
	for _, kind := range kinds {
		for _, o := range s.Objects(kind) {
			objects = append(objects, o)
			namespaces.Insert(o.GetNamespace())
		}
	}
	namespaces.Delete("")
	// A real cluster has a Namespace for each of its objects, though an input that was written for a test may not.
	for name := range namespaces {
		if s.Namespace(name) == nil {
			namespace := cluster.Namespaces.New()
			namespace.SetName(name)
			objects = append(objects, namespace)
		}
	}
	slices.SortStableFunc(objects, func(a, b cluster.Object) int { return cluster.RefOf(a).Compare(cluster.RefOf(b)) })
	hide := func(hidden func(cluster.Ref) bool) *cluster.Snapshot {
		origin := s.Origin()
		origin.Coverage = maps.Clone(origin.Coverage)
		var shown []cluster.Object
		for _, o := range objects {
			ref := cluster.RefOf(o)
			if !hidden(ref) {
				shown = append(shown, o)
				continue
			}
			coverage := cluster.KindCoverage{Reason: "it is hidden", Namespaces: origin.Coverage[ref.GroupKind()].Namespaces.Clone()}
			if origin.Coverage[ref.GroupKind()].Complete && ref.Namespace != "" {
				coverage.Namespaces = namespaces.Clone()
			}
			coverage.Namespaces.Delete(ref.Namespace)
			origin.Coverage[ref.GroupKind()] = coverage
		}
		return cluster.New(origin, shown...)
	}
	views := map[string]*cluster.Snapshot{}
	for _, kind := range kinds {
		if len(s.Objects(kind)) > 0 {
			views["the kind "+kind.GroupKind().String()] = hide(func(ref cluster.Ref) bool { return ref.GroupKind() == kind.GroupKind() })
		}
	}
	random := rand.New(rand.NewPCG(1, uint64(len(objects))))
	order := random.Perm(len(namespaces))
	for i, namespace := range sets.List(namespaces) {
		if order[i] < others || slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Object.Namespace == namespace }) {
			views["the namespace "+namespace] = hide(func(ref cluster.Ref) bool { return ref.Namespace == namespace })
		}
	}
	chosen := random.Perm(len(objects))[:min(others, len(objects))]
	for i, o := range objects {
		if slices.Contains(chosen, i) || slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Object == cluster.RefOf(o) }) {
			views[fmt.Sprint(cluster.RefOf(o))] = hide(func(ref cluster.Ref) bool { return ref == cluster.RefOf(o) })
		}
	}
	return views
}
