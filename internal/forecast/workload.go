package forecast

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// workloadController decides which pods the Deployment, StatefulSet and Job controllers would create and delete.
// It returns the decisions as rollouts, which a batch then schedules.
type workloadController struct {
	state *clusterState
	// initial is the cluster when the simulation began.
	initial *cluster.Snapshot
	// templates has the pod template that was last rolled out for each workload. The pods of any other workload come from
	// its template in initial.
	templates map[cluster.Ref]*corev1.PodTemplateSpec
}

// newRollout returns a rollout that has no pods yet, and the prototype from which to create its pods.
func (c workloadController) newRollout(owner cluster.Ref, template *corev1.PodTemplateSpec) (*rollout, *corev1.Pod) {
	prototype, rejection := admit(c.state.objects, owner.Namespace, template)
	r := &rollout{workload: owner, rejection: rejection, strategy: recreate{}}
	if name := prototype.Spec.SchedulerName; name != "" && name != corev1.DefaultSchedulerName {
		r.addNote("the workload uses the scheduler %s, which was assumed to follow the default scheduler's rules", name)
	}
	return r, prototype
}

func (c workloadController) addReplicas(r *rollout, prototype *corev1.Pod, replicas int) {
	for range replicas {
		p := c.state.createPod(prototype, fmt.Sprintf("%s-new%d", r.workload.Name, len(c.state.pods)))
		r.newPods = append(r.newPods, p)
		p.rollout = r
		p.representative = r.newPods[0]
	}
}

// addStatefulPod adds a StatefulSet pod. It has its own name and claims, so it is not interchangeable with other replicas.
func (c workloadController) addStatefulPod(r *rollout, prototype *corev1.Pod, set *appsv1.StatefulSet, name string) *pod {
	p := c.state.createPod(prototype, name)
	p.Labels = labels.Merge(p.Labels, labels.Set{appsv1.StatefulSetPodNameLabel: name})
	for _, claim := range set.Spec.VolumeClaimTemplates {
		volume := corev1.Volume{Name: claim.Name}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + name}
		p.Spec.Volumes = lists.Filter(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name != claim.Name })
		p.Spec.Volumes = append(p.Spec.Volumes, volume)
	}
	p.rollout = r
	p.representative = p
	r.newPods = append(r.newPods, p)
	return p
}

// storeTemplate stores a workload as its operator would write it, and reports whether its scheduling fields are unchanged.
func (c workloadController) storeTemplate(w cluster.Workload) (stored cluster.Workload, unchanged bool) {
	w = w.Copy()
	before := c.templates[w.Ref()]
	if initial, ok := c.initial.Workload(w.Ref()); ok && before == nil {
		before = initial.Template
	}
	unchanged = before != nil && sameSchedulingFields(before, w.Template)
	if unchanged {
		setRouterHash(w.Template, before.Labels[routerHashLabel])
	} else {
		setRouterHash(w.Template, revisionHash(w.Template))
	}
	c.templates[w.Ref()] = w.Template
	c.state.objects = c.state.objects.With(w.Object)
	return w, unchanged
}

// update stores a Deployment or StatefulSet, and returns the rollout that brings its pods up to date.
func (c workloadController) update(w cluster.Workload) *rollout {
	replicas := max(0, w.Replicas)
	w, unchanged := c.storeTemplate(w)
	pods := c.state.podsOf(w.Ref())
	deleteAll(lists.Filter(pods, (*pod).unbound))
	running := lists.Filter(pods, (*pod).bound)
	upToDate := lists.Filter(running, func(p *pod) bool {
		spec := &w.Template.Spec
		return unchanged && selects(spec, p.node.Node) && !p.node.evicts(slices.Concat(spec.Tolerations, p.Spec.Tolerations))
	})

	r, prototype := c.newRollout(w.Ref(), w.Template)
	// New pods join the revision of the up-to-date pods, if there are any.
	setRevisionLabel := func(key string) string {
		hash := revisionHash(w.Template)
		if len(upToDate) > 0 {
			hash = cmp.Or(upToDate[0].Labels[key], hash)
		}
		prototype.Labels = labels.Merge(prototype.Labels, labels.Set{key: hash})
		return hash
	}
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		hash := setRevisionLabel(appsv1.DefaultDeploymentUniqueLabelKey)
		prototype.OwnerReferences = controlledBy("ReplicaSet", o.Name+"-"+hash)
		r.keptPods = upToDate[:min(len(upToDate), replicas)]
		c.addReplicas(r, prototype, replicas-len(r.keptPods))
		if o.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType {
			r.oldPods = lists.Filter(running, func(p *pod) bool { return !slices.Contains(upToDate, p) })
			r.strategy = newRollingUpdate(o.Spec.Strategy.RollingUpdate, replicas, len(r.keptPods))
		}
	case *appsv1.StatefulSet:
		setRevisionLabel(appsv1.ControllerRevisionHashLabelKey)
		prototype.OwnerReferences = controlledBy(cluster.StatefulSets.Kind, o.Name)
		c.updateStatefulSet(r, prototype, o, replicas, running, upToDate)
	}
	// Surplus replicas, and the old pods of a Deployment with the Recreate strategy, are deleted before the rollout begins.
	remaining := slices.Concat(r.keptPods, r.oldPods)
	c.state.history.deletePods(lists.Filter(running, func(p *pod) bool { return !slices.Contains(remaining, p) })...)
	return r
}

func controlledBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: kind, Name: name, Controller: new(true)}}
}

// FirstOrdinal returns the ordinal of a StatefulSet's first replica.
func FirstOrdinal(set *appsv1.StatefulSet) int {
	return int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
}

// updateStatefulSet decides for each ordinal whether it keeps its running pod or gets a new one.
func (c workloadController) updateStatefulSet(r *rollout, prototype *corev1.Pod, set *appsv1.StatefulSet,
	replicas int, running, upToDate []*pod) {
	r.strategy = statefulSetUpdate{parallel: set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement}
	partition := ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition
	byName := map[string]*pod{}
	for _, p := range running {
		byName[p.Name] = p
	}
	for i := range replicas {
		name := fmt.Sprintf("%s-%d", set.Name, FirstOrdinal(set)+i)
		switch old := byName[name]; {
		case old == nil:
			c.addStatefulPod(r, prototype, set, name)
		case slices.Contains(upToDate, old):
			r.keptPods = append(r.keptPods, old)
		case i < int(ptr.Deref(partition, 0)):
			r.keptPods = append(r.keptPods, old)
			r.addNote("the StatefulSet's update partition leaves pod %s on its current node", name)
		default:
			replacement := c.addStatefulPod(r, prototype, set, name)
			replacement.replaces = old
			r.oldPods = append(r.oldPods, old)
		}
	}
	if len(r.oldPods) > 0 && set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		r.addNote("the StatefulSet's update strategy is OnDelete, so its pods move only when they are deleted")
	}
}

// replace returns the rollouts that replace the evicted pods of one owner. If the owner's template is not available,
// the replacements are copies of the pods, and pods with different scheduling fields get separate rollouts.
func (c workloadController) replace(owner cluster.Ref, evicted []*pod) []*rollout {
	// A Job keeps the template that it was created with, even if its CronJob has changed since.
	if w, ok := c.state.objects.Workload(owner); ok && owner.Kind != cluster.CronJobs.Kind {
		return []*rollout{c.replaceFromTemplate(w, evicted)}
	}
	var rollouts []*rollout
	for len(evicted) > 0 {
		first := evicted[0]
		likeFirst := func(p *pod) bool { return p == first || sameSchedulingFields(inferTemplate(first), inferTemplate(p)) }
		r, prototype := c.newRollout(owner, inferTemplate(first))
		prototype.OwnerReferences = first.OwnerReferences
		c.addReplicas(r, prototype, lists.Count(evicted, likeFirst))
		if owner.Kind == cluster.StatefulSets.Kind && len(r.newPods) == 1 {
			r.newPods[0].Name = first.Name
		}
		rollouts = append(rollouts, r)
		evicted = slices.DeleteFunc(evicted, likeFirst)
	}
	return rollouts
}

func (c workloadController) replaceFromTemplate(w cluster.Workload, evicted []*pod) *rollout {
	r, prototype := c.newRollout(w.Ref(), w.Template)
	first := evicted[0]
	prototype.OwnerReferences = first.OwnerReferences
	if c.templates[w.Ref()] == nil {
		// The running pod shows what admission adds to the template: a LimitRange's requests, sidecars and overhead.
		prototype.Spec.InitContainers = first.Spec.InitContainers
		prototype.Spec.Containers = first.Spec.Containers
		prototype.Spec.Overhead = first.Spec.Overhead
	}
	for _, key := range []string{appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey} {
		if hash, ok := first.Labels[key]; ok {
			prototype.Labels = labels.Merge(prototype.Labels, labels.Set{key: hash})
		}
	}
	if set, ok := w.Object.(*appsv1.StatefulSet); ok {
		for _, p := range evicted {
			c.addStatefulPod(r, prototype, set, p.Name)
		}
	} else {
		c.addReplicas(r, prototype, len(evicted))
	}
	return r
}

// inferTemplate returns a pod template that would produce a copy of the pod.
func inferTemplate(p *pod) *corev1.PodTemplateSpec {
	t := &corev1.PodTemplateSpec{ObjectMeta: p.ObjectMeta, Spec: p.Spec}
	t.Spec.NodeName = ""
	return t
}
