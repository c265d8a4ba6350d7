package operator

import (
	"cmp"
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

// changeFilter decides which changes to the cluster need a new plan. Most changes, such as application pods that start and stop
// on workers, do not.
type changeFilter struct {
	// custom has the components that the layout defines itself.
	custom map[string]v1alpha1.Component
	// kinds are the kinds that the operator watches, and last is the Snapshot of the last call of needsPlan.
	kinds []cluster.Kind
	last  *cluster.Snapshot
	// workloads caches the components' workloads, or is nil if it is out of date. namespaces caches where they run.
	workloads  sets.Set[cluster.Ref]
	namespaces sets.Set[string]
}

func newChangeFilter(custom map[string]v1alpha1.Component) *changeFilter {
	kinds := slices.Concat(audit.Kinds(v1alpha1.InfraLayoutSpec{Components: custom}), guard.Kinds())
	return &changeFilter{custom: custom, kinds: source.MergeKinds(kinds)}
}

// needsPlan reports whether a Snapshot differs in a relevant way from the Snapshot of the previous call.
func (f *changeFilter) needsPlan(s *cluster.Snapshot) bool {
	previous := f.last
	f.last = s
	if previous != nil && reflect.DeepEqual(previous.Origin().Coverage, s.Origin().Coverage) && !f.hasRelevantChange(previous, s) {
		return false
	}
	f.workloads = nil
	return true
}

func (f *changeFilter) hasRelevantChange(previous, current *cluster.Snapshot) bool {
	for _, kind := range f.kinds {
		isRelevant := func(before, after cluster.Object) bool { return f.isRelevant(kind, before, after) }
		if anyChange(previous.Objects(kind), current.Objects(kind), isRelevant) {
			return true
		}
	}
	return false
}

// isRelevant reports whether a change to one object needs a new plan. before or after is nil if the object does not exist.
func (f *changeFilter) isRelevant(kind cluster.Kind, before, after cluster.Object) bool {
	o := cmp.Or(after, before)
	same := func(fields func(cluster.Object) []any) bool {
		return equality.Semantic.DeepEqual(fields(before), fields(after))
	}
	switch kind.GroupKind() {
	case cluster.InfraLayouts.GroupKind(), cluster.PersistentVolumes.GroupKind():
		// The controller already watches InfraLayouts, and a change to a PersistentVolume also shows on its claim.
		return false
	case cluster.Nodes.GroupKind():
		return !same(nodeSchedulingFields)
	case cluster.Pods.GroupKind():
		pod, _ := o.(*corev1.Pod)
		node := f.last.Node(pod.Spec.NodeName)
		onInfraNode := node != nil && (cluster.HasInfraLabel(node) || cluster.IsStorage(node))
		workloads, _ := f.componentWorkloads()
		return onInfraNode || workloads.Has(f.last.Owner(pod))
	case cluster.Deployments.GroupKind(), cluster.StatefulSets.GroupKind(), cluster.DaemonSets.GroupKind(), cluster.CronJobs.GroupKind():
		if before == nil {
			f.workloads = nil // The new workload may belong to a component.
		}
		workloads, _ := f.componentWorkloads()
		return workloads.Has(cluster.RefOf(o)) || !same(workloadSchedulingFields)
	case cluster.Jobs.GroupKind():
		return !same(workloadSchedulingFields)
	case cluster.PersistentVolumeClaims.GroupKind(), cluster.PodDisruptionBudgets.GroupKind():
		_, namespaces := f.componentWorkloads()
		return namespaces.Has(o.GetNamespace())
	}
	return true
}

func (f *changeFilter) componentWorkloads() (workloads sets.Set[cluster.Ref], namespaces sets.Set[string]) {
	if f.workloads == nil {
		f.workloads, f.namespaces = sets.New[cluster.Ref](), sets.New[string]()
		for _, instance := range component.Instances(f.last, f.custom) {
			if instance.Object != nil {
				f.workloads.Insert(instance.Ref()) // The configuration object of a custom component may be a workload.
			}
			for _, field := range instance.PlacementFields {
				for _, ref := range field.Workloads {
					f.workloads.Insert(ref)
					f.namespaces.Insert(ref.Namespace)
				}
			}
		}
	}
	return f.workloads, f.namespaces
}

// nodeSchedulingFields returns the fields of a Node that affect a plan, which leaves out its heartbeats.
func nodeSchedulingFields(o cluster.Object) []any {
	n, ok := o.(*corev1.Node)
	if !ok {
		return nil
	}
	return []any{n.UID, n.Labels, n.Annotations, n.Spec, n.Status.Allocatable, cluster.NodeReady(n)}
}

// workloadSchedulingFields returns the fields that could put a workload's pods on infra nodes, or keep a DaemonSet's pods off
// them. It returns nil for an ordinary workload, which has no tolerations and no nodeName.
func workloadSchedulingFields(o cluster.Object) []any {
	var spec *corev1.PodSpec
	if job, ok := o.(*batchv1.Job); ok {
		spec = &job.Spec.Template.Spec
	} else if w, ok := cluster.AsWorkload(o); ok {
		spec = &w.Template.Spec
	}
	if spec == nil {
		return nil
	}
	if len(spec.Tolerations) == 0 && spec.NodeName == "" && cluster.RefOf(o).Kind != cluster.DaemonSets.Kind {
		return nil
	}
	return []any{spec.Tolerations, spec.NodeName, spec.NodeSelector, spec.Affinity}
}

// anyChange reports whether test is true for any object that differs between two sorted lists. It compares pointers, because
// successive Snapshots share the objects that have not changed.
func anyChange(old, current []cluster.Object, test func(before, after cluster.Object) bool) bool {
	for len(old) > 0 || len(current) > 0 {
		var before, after cluster.Object
		// A negative order takes the next object from old, a positive one from current, and zero from both.
		var order int
		switch {
		case len(current) == 0:
			order = -1
		case len(old) == 0:
			order = 1
		case old[0] != current[0]:
			order = cluster.RefOf(old[0]).Compare(cluster.RefOf(current[0]))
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
