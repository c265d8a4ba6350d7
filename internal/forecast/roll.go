package forecast

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
)

// MaxReplicas is the most pods of one workload that Roll simulates. The API accepts two billion.
const MaxReplicas = 1000

// Roll rolls workloads out to the templates that they carry, all at the same time, and returns a Result for each.
//
// If a template places its pods as before, those that run where it allows stay, and only the missing are scheduled.
// Otherwise all are replaced, following the workload's strategy. A CronJob is one pod that must fit but takes no room.
func (sim *Simulation) Roll(workloads ...cluster.Workload) []Result {
	results := make([]Result, len(workloads))
	// DaemonSets go first, as their pods have no other node to go to.
	for i, w := range workloads {
		if ds, ok := w.Object.(*appsv1.DaemonSet); ok {
			sim.Update(ds)
			results[i] = sim.syncDaemonSet(ds, sim.nodes)
		}
	}
	var jobs []*job
	var slots []int
	for i, w := range workloads {
		switch w.Object.(type) {
		case *appsv1.Deployment, *appsv1.StatefulSet:
			if w.Replicas > MaxReplicas {
				results[i] = sim.refuse(w)
			} else {
				jobs, slots = append(jobs, sim.rollout(w)), append(slots, i)
			}
		}
	}
	for i, result := range sim.run(jobs) {
		results[slots[i]] = result
	}
	for i, w := range workloads {
		if _, ok := w.Object.(*batchv1.CronJob); ok {
			sim.Update(w.Object)
			j, model := sim.newJob(w.Ref(), w.Template)
			sim.addReplicas(j, model, 1)
			results[i] = sim.run([]*job{j})[0]
			sim.history.stop(j.fresh...)
		}
	}
	return results
}

// refuse records the template of a workload that is too large to simulate, and leaves its pods where they are.
func (sim *Simulation) refuse(w cluster.Workload) Result {
	sim.revise(w)
	return Result{Workload: w.Ref(), Pods: w.Replicas, Reasons: []Reason{{
		Cause:   TooManyReplicas,
		Message: fmt.Sprintf("it asks for more than the %d replicas that can be forecast", MaxReplicas),
		Fix:     "lower its replicas",
	}}}
}

// newJob returns a job with no pods yet, and the pod on which to model them.
func (sim *Simulation) newJob(owner cluster.Ref, template *corev1.PodTemplateSpec) (*job, *corev1.Pod) {
	model, refusal := admit(sim.objects, owner.Namespace, template)
	j := &job{workload: owner, refusal: refusal, pace: atOnce{}}
	if name := model.Spec.SchedulerName; name != "" && name != corev1.DefaultSchedulerName {
		j.notes = append(j.notes, fmt.Sprintf("it uses the scheduler %s, which was taken to follow the default one's rules", name))
	}
	return j, model
}

func (sim *Simulation) addReplicas(j *job, model *corev1.Pod, replicas int) {
	for range replicas {
		obj := *model
		obj.Name = fmt.Sprintf("%s-new%d", j.workload.Name, len(sim.pods))
		p := sim.create(&obj)
		j.fresh = append(j.fresh, p)
		p.job, p.twin = j, j.fresh[0]
	}
}

// addMember adds a StatefulSet's pod, which has a name and claims of its own.
func (sim *Simulation) addMember(j *job, model *corev1.Pod, set *appsv1.StatefulSet, name string) *pod {
	obj := *model
	obj.Name, obj.Labels = name, labels.Merge(model.Labels, labels.Set{appsv1.StatefulSetPodNameLabel: name})
	obj.Spec.Volumes = slices.Clone(model.Spec.Volumes)
	for _, claim := range set.Spec.VolumeClaimTemplates {
		obj.Spec.Volumes = append(slices.DeleteFunc(obj.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == claim.Name }), corev1.Volume{
			Name:         claim.Name,
			VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + name}},
		})
	}
	p := sim.create(&obj)
	p.job, p.twin = j, p
	j.fresh = append(j.fresh, p)
	return p
}

// rollout records the template of a Deployment or StatefulSet, and returns the job that brings its pods in line.
func (sim *Simulation) rollout(w cluster.Workload) *job {
	replicas := max(0, w.Replicas)
	w, unchanged := sim.revise(w)
	pods := sim.podsOf(w.Ref())
	removeAll(filter.Where(pods, (*pod).unbound))
	pods = filter.Where(pods, (*pod).bound)
	current := filter.Where(pods, func(p *pod) bool {
		return unchanged && selects(&w.Template.Spec, p.node.Node) && !p.node.expels(slices.Concat(w.Template.Spec.Tolerations, p.Spec.Tolerations))
	})

	j, model := sim.newJob(w.Ref(), w.Template)
	stamp := func(key string) string {
		hash := revisionHash(w.Template)
		if len(current) > 0 {
			hash = cmp.Or(current[0].Labels[key], hash)
		}
		model.Labels = labels.Merge(model.Labels, labels.Set{key: hash})
		return hash
	}
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		model.OwnerReferences = controlledBy("ReplicaSet", o.Name+"-"+stamp(appsv1.DefaultDeploymentUniqueLabelKey))
		j.kept = current[:min(len(current), replicas)]
		sim.addReplicas(j, model, replicas-len(j.kept))
		if o.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType {
			j.old = filter.Where(pods, func(p *pod) bool { return !slices.Contains(current, p) })
			j.pace = rollingPace(o.Spec.Strategy.RollingUpdate, replicas, len(j.kept))
		}
	case *appsv1.StatefulSet:
		stamp(appsv1.ControllerRevisionHashLabelKey)
		model.OwnerReferences = controlledBy(cluster.StatefulSets.Kind, o.Name)
		sim.addMembers(j, model, o, replicas, pods, current)
	}
	sim.history.stop(filter.Where(pods, func(p *pod) bool { return !slices.Contains(j.kept, p) && !slices.Contains(j.old, p) })...)
	return j
}

// revise stores a workload as its operator would write it, and reports whether it places its pods as before.
func (sim *Simulation) revise(w cluster.Workload) (revised cluster.Workload, unchanged bool) {
	w = w.Copy()
	before := sim.rolled[w.Ref()]
	if first, ok := sim.start.Workload(w.Ref()); ok && before == nil {
		before = first.Template
	}
	if unchanged = before != nil && samePlacement(before, w.Template); unchanged {
		setRouterHash(w.Template, before.Labels[routerHashLabel])
	} else {
		setRouterHash(w.Template, revisionHash(w.Template))
	}
	sim.rolled[w.Ref()] = w.Template
	sim.Update(w.Object)
	return w, unchanged
}

func controlledBy(kind, name string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: kind, Name: name, Controller: ptr.To(true)}}
}

func rollingPace(update *appsv1.RollingUpdateDeployment, replicas, kept int) rolling {
	scale := func(value *intstr.IntOrString, roundUp bool) int {
		// The API server does not store a malformed value, which counts as 0 here.
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(value, intstr.FromString("25%")), replicas, roundUp)
		return max(0, n)
	}
	bounds := ptr.Deref(update, appsv1.RollingUpdateDeployment{})
	surge, unavailable := scale(bounds.MaxSurge, true), scale(bounds.MaxUnavailable, false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return rolling{least: replicas - unavailable - kept, most: replicas + surge - kept}
}

// addMembers sorts a StatefulSet's ordinals into those that keep their running pod and those that get a fresh one.
func (sim *Simulation) addMembers(j *job, model *corev1.Pod, set *appsv1.StatefulSet, replicas int, running, current []*pod) {
	j.pace = byOrdinal{parallel: set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement}
	first := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
	partition := int(ptr.Deref(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0))
	byName := map[string]*pod{}
	for _, p := range running {
		byName[p.Name] = p
	}
	for i := range replicas {
		name := fmt.Sprintf("%s-%d", set.Name, first+i)
		switch old := byName[name]; {
		case old == nil:
			sim.addMember(j, model, set, name)
		case slices.Contains(current, old):
			j.kept = append(j.kept, old)
		case i < partition:
			j.kept = append(j.kept, old)
			j.notes = filter.AppendNew(j.notes, fmt.Sprintf("its update partition leaves %s where it is", name))
		default:
			sim.addMember(j, model, set, name).replaces = old
			j.old = append(j.old, old)
		}
	}
	if len(j.old) > 0 && set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		j.notes = append(j.notes, "its update strategy is OnDelete, so its pods move only when someone deletes them")
	}
}
