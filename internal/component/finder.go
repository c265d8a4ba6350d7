package component

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

var workloadKinds = []cluster.Kind{cluster.Deployments, cluster.StatefulSets, cluster.DaemonSets, cluster.CronJobs}

// finder returns the existing workloads that follow a block. An apply waits for each of them, so a finder must leave
// out any that the operator places in some other way.
type finder func(object) []cluster.Ref

// named finds workloads in the object's home. NAME stands for the object's name.
func named(names ...string) finder {
	return where(func(o object, w cluster.Workload) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Replace(name, "NAME", o.GetName(), 1) == w.Object.GetName() })
	})
}

// labelled finds workloads in the object's home by a label of theirs or of their pods.
func labelled(key, value string) finder {
	return where(func(o object, w cluster.Workload) bool {
		return label(w, key) == strings.Replace(value, "NAME", o.GetName(), 1)
	})
}

// where finds workloads in the object's home or, if it has none, anywhere.
func where(test func(object, cluster.Workload) bool) finder {
	return func(o object) []cluster.Ref {
		var refs []cluster.Ref
		for w := range workloadsIn(o.s, o.home) {
			if test(o, w) {
				refs = append(refs, w.Ref())
			}
		}
		return refs
	}
}

// owned narrows a finder to what the object owns.
func (f finder) owned() finder {
	return func(o object) []cluster.Ref {
		return slices.DeleteFunc(f(o), func(ref cluster.Ref) bool {
			return !slices.ContainsFunc(o.s.Get(ref).GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
				return owner.Kind == o.GetKind() && owner.Name == o.GetName()
			})
		})
	}
}

// and joins two finders.
func (f finder) and(other finder) finder {
	return func(o object) []cluster.Ref { return filter.AppendNew(f(o), other(o)...) }
}

func label(w cluster.Workload, key string) string {
	return cmp.Or(w.Object.GetLabels()[key], w.Template.Labels[key])
}

// workloadsIn yields the workloads of one namespace or, given "", of all.
func workloadsIn(s *cluster.Snapshot, namespace string) iter.Seq[cluster.Workload] {
	return func(yield func(cluster.Workload) bool) {
		for _, kind := range workloadKinds {
			objects := s.Objects(kind)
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
