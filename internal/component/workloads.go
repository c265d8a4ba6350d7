package component

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

var workloadKinds = []cluster.Kind{cluster.Deployments, cluster.StatefulSets, cluster.DaemonSets, cluster.CronJobs}

// workloadFinder returns the existing workloads to which the operator copies a placement field. An apply waits until each
// of them has the new placement, so a finder must leave out any workload that the operator places in another way.
type workloadFinder func(configObject) []cluster.Ref

// named finds workloads by name. The word NAME in a name is replaced by the object's name.
func named(names ...string) workloadFinder {
	return matching(func(o configObject, w cluster.Workload) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return strings.Replace(name, "NAME", o.GetName(), 1) == w.Object.GetName()
		})
	})
}

// labelled finds workloads by a label on them or on their pods. The word NAME in value is replaced by the object's name.
func labelled(key, value string) workloadFinder {
	return matching(func(o configObject, w cluster.Workload) bool {
		return label(w, key) == strings.Replace(value, "NAME", o.GetName(), 1)
	})
}

// matching finds the workloads in the object's workloadNamespace that meet a condition.
func matching(condition func(configObject, cluster.Workload) bool) workloadFinder {
	return func(o configObject) []cluster.Ref {
		var refs []cluster.Ref
		for w := range workloadsIn(o.snapshot, o.workloadNamespace) {
			if condition(o, w) {
				refs = append(refs, w.Ref())
			}
		}
		return refs
	}
}

// ownedByObject keeps only the workloads that have an owner reference to the object.
func (f workloadFinder) ownedByObject() workloadFinder {
	return func(o configObject) []cluster.Ref {
		return slices.DeleteFunc(f(o), func(ref cluster.Ref) bool { return !o.owns(o.snapshot.Get(ref)) })
	}
}

// and returns a finder for the workloads that either finder finds.
func (f workloadFinder) and(other workloadFinder) workloadFinder {
	return func(o configObject) []cluster.Ref { return lists.AppendUnique(f(o), other(o)...) }
}

// label returns the value of a label on a workload or, failing that, on its pod template.
func label(w cluster.Workload, key string) string {
	return cmp.Or(w.Object.GetLabels()[key], w.Template.Labels[key])
}

// workloadsIn yields the workloads of one namespace, or of all namespaces if namespace is "".
func workloadsIn(s *cluster.Snapshot, namespace string) iter.Seq[cluster.Workload] {
	return func(yield func(cluster.Workload) bool) {
		for _, kind := range workloadKinds {
			objects := s.Objects(kind) // They are sorted by namespace.
			first := sort.Search(len(objects), func(i int) bool { return objects[i].GetNamespace() >= namespace })
			for _, o := range objects[first:] {
				if namespace != "" && o.GetNamespace() != namespace {
					break
				}
				if w, ok := cluster.AsWorkload(o); ok && !yield(w) {
					return
				}
			}
		}
	}
}
