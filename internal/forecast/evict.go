package forecast

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// Evict removes pods and schedules the replacements that their controllers would make, with one Result for each owner,
// in order of first mention. A pod without a controller is just gone. Static pods, and pods already gone, are passed over.
func (sim *Simulation) Evict(pods ...*corev1.Pod) []Result {
	var results []Result
	slots := map[cluster.Ref]int{}
	evicted := map[cluster.Ref][]*pod{}
	homes := map[*pod]*node{}
	for _, obj := range pods {
		p := sim.find(obj)
		if p == nil || cluster.IsStatic(obj) {
			continue
		}
		homes[p] = p.node
		sim.history.stop(p)
		owner := sim.objects.Owner(p.Pod)
		if owner == cluster.Pods.Ref(p.Namespace, p.Name) {
			continue
		}
		if evicted[owner] = append(evicted[owner], p); len(evicted[owner]) == 1 {
			slots[owner], results = len(results), append(results, Result{Workload: owner})
		}
	}

	var jobs []*job
	for i := range results {
		owner := results[i].Workload
		if !cluster.IsDaemon(evicted[owner][0].Pod) {
			jobs = append(jobs, sim.replacements(owner, evicted[owner])...)
			continue
		}
		for _, p := range evicted[owner] {
			if ds, ok := sim.objects.Get(owner).(*appsv1.DaemonSet); ok && homes[p] != nil {
				results[i].add(sim.syncDaemonSet(ds, []*node{homes[p]}))
			} else if homes[p] != nil {
				results[i].add(sim.startStray(homes[p], p))
			}
		}
	}
	for _, result := range sim.run(jobs) {
		results[slots[result.Workload]].add(result)
	}
	return results
}

// replacements returns the jobs that replace one owner's pods: several, if the pods must speak for the owner and differ.
func (sim *Simulation) replacements(owner cluster.Ref, pods []*pod) []*job {
	// A Job goes on with the template that it was created with, whatever its CronJob has now.
	if w, ok := sim.objects.Workload(owner); ok && owner.Kind != cluster.CronJobs.Kind {
		return []*job{sim.fromTemplate(w, pods)}
	}
	var jobs []*job
	for len(pods) > 0 {
		first := pods[0]
		alike := func(p *pod) bool { return p == first || samePlacement(first.template(), p.template()) }
		j, model := sim.newJob(owner, first.template())
		model.OwnerReferences = first.OwnerReferences
		sim.addReplicas(j, model, count(pods, alike))
		if owner.Kind == cluster.StatefulSets.Kind && len(j.fresh) == 1 {
			j.fresh[0].Name = first.Name
		}
		jobs, pods = append(jobs, j), slices.DeleteFunc(pods, alike)
	}
	return jobs
}

func (sim *Simulation) fromTemplate(w cluster.Workload, pods []*pod) *job {
	j, model := sim.newJob(w.Ref(), w.Template)
	model.OwnerReferences = pods[0].OwnerReferences
	if sim.rolled[w.Ref()] == nil {
		// The running pod shows what admission adds to the template: a LimitRange's requests, sidecars, overhead.
		was := &pods[0].Spec
		model.Spec.InitContainers, model.Spec.Containers, model.Spec.Overhead = was.InitContainers, was.Containers, was.Overhead
	}
	for _, key := range []string{appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey} {
		if hash, ok := pods[0].Labels[key]; ok {
			model.Labels = labels.Merge(model.Labels, labels.Set{key: hash})
		}
	}
	set, ok := w.Object.(*appsv1.StatefulSet)
	if !ok {
		sim.addReplicas(j, model, len(pods))
		return j
	}
	for _, p := range pods {
		sim.addMember(j, model, set, p.Name)
	}
	return j
}

// template returns what the pod was probably made from.
func (p *pod) template() *corev1.PodTemplateSpec {
	t := &corev1.PodTemplateSpec{ObjectMeta: p.ObjectMeta, Spec: p.Spec}
	t.Spec.NodeName = ""
	return t
}
