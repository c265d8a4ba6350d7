package planner

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// evict adds the steps that evict pods, and forecasts their replacements.
func (b *builder) evict(pods []*corev1.Pod) {
	pods = b.addEvictions(pods)
	for _, r := range b.sim.Evict(filter.Where(pods, func(pod *corev1.Pod) bool { return !cluster.IsDaemon(pod) })...) {
		b.foresee(r)
		b.raiseUnplaced(r)
	}
}

// addEvictions adds a step for each pod that is not on its way out already, and returns those pods.
func (b *builder) addEvictions(pods []*corev1.Pod) []*corev1.Pod {
	pods = filter.Where(pods, func(pod *corev1.Pod) bool { return !cluster.Terminating(pod) && !b.evicted[cluster.RefOf(pod)] })
	going := map[cluster.Ref]int{}
	for _, pod := range pods {
		owner := b.s.Owner(pod)
		step := Step{Workload: owner, Summary: "from node " + pod.Spec.NodeName, WaitReason: b.holdReason(pod, owner, going[owner])}
		if pod.Spec.NodeName == "" {
			step.Summary = "Pending, and holding up its StatefulSet"
		}
		if step.WaitReason == "" && cluster.PodReady(pod) {
			going[owner]++
		}
		b.add(Evict, cluster.Pods, pod, step)
		b.evicted[cluster.RefOf(pod)] = true
		b.checkEviction(pod, owner)
	}
	return pods
}

// holdReason keeps a workload of several replicas serving, and a StatefulSet its quorum, even with no disruption budget.
func (b *builder) holdReason(pod *corev1.Pod, owner cluster.Ref, going int) string {
	if b.s.Get(cluster.RefOf(pod)) != cluster.Object(pod) {
		return "the pod is only forecast"
	}
	siblings := filter.Where(b.s.PodsOf(owner), func(p *corev1.Pod) bool { return !cluster.Terminating(p) })
	replicas := len(siblings)
	if w, ok := b.s.Workload(owner); ok {
		replicas = w.Replicas
	}
	switch left := len(filter.Where(siblings, cluster.PodReady)) - going - 1; {
	case replicas < 2 || cluster.IsDaemon(pod) || !cluster.PodReady(pod):
	case left < 1:
		return fmt.Sprintf("it is the last Ready pod of %s", owner)
	case owner.Kind == cluster.StatefulSets.Kind && replicas > 2 && left <= replicas/2:
		return fmt.Sprintf("without it, no majority of the pods of %s would be Ready", owner)
	}
	return ""
}

func (b *builder) checkEviction(pod *corev1.Pod, owner cluster.Ref) {
	if in, w, ok := b.componentOf(owner); ok {
		b.checkDataLoss(in, w)
		if w.Replicas == 1 {
			b.checkDowntime(in, w, "Its only pod is evicted before a replacement starts.")
		}
		return
	}
	for _, pdb := range cluster.List[*policyv1.PodDisruptionBudget](b.s, cluster.PodDisruptionBudgets) {
		if pdb.Namespace != pod.Namespace || pdb.Status.DisruptionsAllowed > 0 || pdb.Status.ExpectedPods == 0 {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector); err == nil && selector.Matches(labels.Set(pod.Labels)) {
			b.note("%s allows no eviction at present. The run will wait for it, and never forces a pod out.", cluster.RefOf(pdb))
		}
	}
	if !cluster.IsDaemon(pod) {
		b.checkEvictedData(pod, owner)
	}
}

// componentOf returns the instance that a workload belongs to.
func (b *builder) componentOf(workload cluster.Ref) (component.Instance, cluster.Workload, bool) {
	if w, ok := b.s.Workload(workload); ok {
		for _, in := range b.instances {
			if slices.ContainsFunc(in.PlacementFields, func(p component.PlacementField) bool { return slices.Contains(p.Workloads, w.Ref()) }) {
				return in, w, true
			}
		}
	}
	return component.Instance{}, cluster.Workload{}, false
}

// raiseUnplaced reports displaced pods that have nowhere to go.
func (b *builder) raiseUnplaced(r forecast.Result) {
	if r.Placed < r.Pods {
		// The forecast would blame the plan's own cordon.
		if w, ok := b.snapshot().Workload(r.Workload); ok && b.raiseIfStranded(w, b.remainingNodes()) {
			return
		}
	}
	if _, _, ok := b.componentOf(r.Workload); ok {
		b.raise(audit.Unschedulable(r)...)
		return
	}
	if r.Placed == r.Pods {
		return
	}
	var reasons, fixes []string
	for _, reason := range r.Reasons {
		reasons, fixes = append(reasons, strings.TrimSuffix(reason.Message, ".")), filter.AppendNew(fixes, reason.Fix)
	}
	b.raise(audit.NoWorkersLeft.On(r.Workload, fmt.Sprintf("%s would have nowhere to run: %s", phrase.Count(r.Pods-r.Placed, "displaced pod"), sentence(strings.Join(reasons, "; "))), finding.Advice(

		strings.Join(fixes, "\n"))))
}

// waitUntilGone holds the gate while any of the pods is there.
func (b *builder) waitUntilGone(pods []*corev1.Pod) {
	if len(pods) > 0 {
		b.wait(waiting("%s still stopping, %s among them", phrase.Count(len(pods), "pod"), cluster.RefOf(pods[0]).Path()).WithFix(
			phrase.Command("oc", "-n", pods[0].Namespace, "describe", "pod", pods[0].Name)))
	}
}
