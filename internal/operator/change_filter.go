package operator

import (
	"reflect"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/guard"
	"github.com/infranodes/oc-infra/internal/source"
)

// sieve tells the changes that call for a new plan from the life of applications on the workers.
type sieve struct {
	own   map[string]v1alpha1.Component
	kinds []cluster.Kind
	last  *cluster.Snapshot
	// workloads are the components', and namespaces where those run. They are nil when out of date.
	workloads  sets.Set[cluster.Ref]
	namespaces sets.Set[string]
}

func newSieve(own map[string]v1alpha1.Component) *sieve {
	kinds := slices.Concat(audit.Kinds(v1alpha1.InfraLayoutSpec{Components: own}), guard.Kinds())
	return &sieve{own: own, kinds: source.Merge(kinds)}
}

// matters compares a Snapshot with the one that it was last given.
func (v *sieve) matters(s *cluster.Snapshot) bool {
	last := v.last
	v.last = s
	found := last == nil || !reflect.DeepEqual(last.Origin().Coverage, s.Origin().Coverage)
	for i := 0; i < len(v.kinds) && !found; i++ {
		found = anyChange(last.Objects(v.kinds[i]), s.Objects(v.kinds[i]), func(before, after cluster.Object) bool {
			return v.changeMatters(v.kinds[i], before, after)
		})
	}
	if found {
		v.workloads = nil
	}
	return found
}

// changeMatters is given nil for an object that did not, or does not, exist.
func (v *sieve) changeMatters(kind cluster.Kind, before, after cluster.Object) bool {
	o := after
	if o == nil {
		o = before
	}
	switch kind.GroupKind() {
	case cluster.InfraLayouts.GroupKind(), cluster.PersistentVolumes.GroupKind():
		return false // The controller watches the one, and a claim changes with the other.
	case cluster.Nodes.GroupKind():
		return !equality.Semantic.DeepEqual(essenceOf(before), essenceOf(after))
	case cluster.Pods.GroupKind():
		pod, _ := o.(*corev1.Pod)
		n := v.last.Node(pod.Spec.NodeName)
		workloads, _ := v.components()
		return n != nil && (cluster.HasInfraLabel(n) || cluster.IsStorage(n)) || workloads.Has(v.last.Owner(pod))
	case cluster.Deployments.GroupKind(), cluster.StatefulSets.GroupKind(), cluster.DaemonSets.GroupKind(), cluster.CronJobs.GroupKind():
		if before == nil {
			v.workloads = nil // It may be a component's.
		}
		workloads, _ := v.components()
		return workloads.Has(cluster.RefOf(o)) || !equality.Semantic.DeepEqual(waysIn(before), waysIn(after))
	case cluster.Jobs.GroupKind():
		return !equality.Semantic.DeepEqual(waysIn(before), waysIn(after))
	case cluster.PersistentVolumeClaims.GroupKind(), cluster.PodDisruptionBudgets.GroupKind():
		_, namespaces := v.components()
		return namespaces.Has(o.GetNamespace())
	}
	return true
}

func (v *sieve) components() (workloads sets.Set[cluster.Ref], namespaces sets.Set[string]) {
	if v.workloads == nil {
		v.workloads, v.namespaces = sets.New[cluster.Ref](), sets.New[string]()
		for _, in := range component.Instances(v.last, v.own) {
			if in.Object != nil {
				v.workloads.Insert(in.Ref()) // A layout's own component may be configured by a workload.
			}
			for _, part := range in.PlacementFields {
				for _, ref := range part.Workloads {
					v.workloads.Insert(ref)
					v.namespaces.Insert(ref.Namespace)
				}
			}
		}
	}
	return v.workloads, v.namespaces
}

// essenceOf is a node without its heartbeats.
func essenceOf(o cluster.Object) []any {
	n, ok := o.(*corev1.Node)
	if !ok {
		return nil
	}
	return []any{n.UID, n.Labels, n.Annotations, n.Spec, n.Status.Allocatable, cluster.NodeReady(n)}
}

// waysIn is what could bring a workload's pods to a pool's nodes or, for a DaemonSet, keep them off. It is nil for most.
func waysIn(o cluster.Object) []any {
	var spec *corev1.PodSpec
	if job, ok := o.(*batchv1.Job); ok {
		spec = &job.Spec.Template.Spec
	} else if w, ok := cluster.AsWorkload(o); ok {
		spec = &w.Template.Spec
	}
	if spec == nil || len(spec.Tolerations) == 0 && spec.NodeName == "" && cluster.RefOf(o).Kind != cluster.DaemonSets.Kind {
		return nil
	}
	return []any{spec.Tolerations, spec.NodeName, spec.NodeSelector, spec.Affinity}
}

// anyChange reports whether an object that differs between two sorted lists passes the test. Snapshots share what has
// not changed.
func anyChange(old, current []cluster.Object, test func(before, after cluster.Object) bool) bool {
	for len(old) > 0 || len(current) > 0 {
		var before, after cluster.Object
		order := len(current) - len(old) // Right if either list is used up.
		if len(old) > 0 && len(current) > 0 {
			if order = 0; old[0] != current[0] {
				order = cluster.RefOf(old[0]).Compare(cluster.RefOf(current[0]))
			}
		}
		if order <= 0 {
			before, old = old[0], old[1:]
		}
		if order >= 0 {
			after, current = current[0], current[1:]
		}
		if before != after && test(before, after) {
			return true
		}
	}
	return false
}
