// Package clustertest hides parts of a cluster, to test that a rule never passes only because an object could not be read.
package clustertest

import (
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
// kind, each object that has a finding, the namespaces of those objects, and a fixed random sample of sampleSize other objects
// and namespaces. The coverage of each Snapshot says what it lacks, as after a forbidden list.
func PartialViews(s *cluster.Snapshot, kinds []cluster.Kind, findings []finding.Finding, sampleSize int) map[string]*cluster.Snapshot {
	whole := readWholeCluster(s, kinds)
	views := map[string]*cluster.Snapshot{}
	for _, kind := range kinds {
		if len(s.Objects(kind)) > 0 {
			views["the kind "+kind.GroupKind().String()] = whole.hide(func(ref cluster.Ref) bool { return ref.GroupKind() == kind.GroupKind() })
		}
	}
	random := rand.New(rand.NewPCG(1, uint64(len(whole.objects))))
	namespaceRanks := random.Perm(len(whole.namespaces))
	for i, namespace := range sets.List(whole.namespaces) {
		hasFinding := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Object.Namespace == namespace })
		if hasFinding || namespaceRanks[i] < sampleSize {
			views["the namespace "+namespace] = whole.hide(func(ref cluster.Ref) bool { return ref.Namespace == namespace })
		}
	}
	sampledObjects := random.Perm(len(whole.objects))[:min(sampleSize, len(whole.objects))]
	for i, o := range whole.objects {
		hidden := cluster.RefOf(o)
		hasFinding := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Object == hidden })
		if hasFinding || slices.Contains(sampledObjects, i) {
			views[hidden.String()] = whole.hide(func(ref cluster.Ref) bool { return ref == hidden })
		}
	}
	return views
}

// wholeCluster is the content of a Snapshot before any of it is hidden.
type wholeCluster struct {
	origin     cluster.Origin
	objects    []cluster.Object
	namespaces sets.Set[string]
}

func readWholeCluster(s *cluster.Snapshot, kinds []cluster.Kind) wholeCluster {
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
	return wholeCluster{origin: s.Origin(), objects: objects, namespaces: namespaces}
}

// hide returns a Snapshot without the hidden objects. Their kinds count as not read in their namespaces.
func (c wholeCluster) hide(isHidden func(cluster.Ref) bool) *cluster.Snapshot {
	origin := c.origin
	origin.Coverage = maps.Clone(origin.Coverage)
	var shown []cluster.Object
	for _, o := range c.objects {
		ref := cluster.RefOf(o)
		if !isHidden(ref) {
			shown = append(shown, o)
			continue
		}
		before := origin.Coverage[ref.GroupKind()]
		readNamespaces := before.Namespaces
		if before.Complete && ref.Namespace != "" {
			readNamespaces = c.namespaces
		}
		origin.Coverage[ref.GroupKind()] = cluster.KindCoverage{Reason: "it is hidden", Namespaces: readNamespaces.Clone().Delete(ref.Namespace)}
	}
	return cluster.New(origin, shown...)
}
