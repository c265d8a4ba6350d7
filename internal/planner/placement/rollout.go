package placement

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

// Roll forecasts an instance's rollouts, reports their risks and sets the phase's gate. allowed reports whether the
// instance's pods may run on a node.
func Roll(ph *draft.Phase, evictor *disruption.Evictor, in component.Instance, rollouts []component.Rollout, allowed func(node string) bool) {
	writes := ph.HasSteps()
	if writes && in.Disruption.HostedControlPlane {
		ph.Report(rule.HostedControlPlaneRestart.On(in.Ref(), "Every pod of its control plane is replaced, including its API servers and etcd.",
			disruption.OrLeaveAlone("Agree on a time with the users of that cluster", in)))
	}
	var wanted []cluster.Workload
	pods := 0
	for _, r := range rollouts {
		wanted = append(wanted, r.Wanted)
		if r.Restarts {
			evictor.Restarted.Insert(r.Current.Ref())
		}
		if r.Restarts && writes {
			disruption.CheckRestart(ph, in, r.Current)
		}
		first := len(ph.Steps)
		evictor.AddSteps(ph, podsToEvict(ph.Cluster, in, r, allowed))
		for i := first; writes && i < len(ph.Steps); i++ {
			ph.Steps[i].WaitReason = "its placement is not written yet"
		}
		gate := TemplateGate(ph, in, r)
		if r.Current.Ref().Kind != cluster.CronJobs.Kind {
			pods += r.Current.Replicas
			if gate.State == plan.Passed {
				gate = podsGate(ph.Cluster, r, allowed)
			}
		}
		ph.Wait(gate)
	}
	if ph.Gate.State == plan.Passed && pods > 0 {
		ph.Gate.Message = phrase.Count(pods, "pod") + " Ready"
	}
	for _, result := range ph.Sim.Roll(wanted...) {
		ph.AddForecast(result)
		ph.Report(audit.Unschedulable(result)...)
	}
	if reason := ph.Unseen(Namespace(in), cluster.Deployments); reason != "" && len(rollouts) == 0 && Namespace(in) != "" {
		ph.Unchecked(fmt.Sprintf("the pods of %s are not forecast: %s", in.Name, reason), audit.PlacementUnschedulable)
	}
}

// Namespace returns the namespace of an instance's first workload, or "".
func Namespace(in component.Instance) string {
	for _, field := range in.PlacementFields {
		if len(field.Workloads) > 0 {
			return field.Workloads[0].Namespace
		}
	}
	return ""
}

// podsToEvict returns the misplaced pods of a workload that no controller is going to replace.
func podsToEvict(s *cluster.Snapshot, in component.Instance, r component.Rollout, allowed func(node string) bool) []*corev1.Pod {
	if r.Current.Ref().Kind == cluster.CronJobs.Kind || r.Restarts && !in.NeedsEviction {
		return nil
	}
	set, _ := r.Current.Object.(*appsv1.StatefulSet)
	ordered := set != nil && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	return filter.Where(s.PodsOf(r.Current.Ref()), func(pod *corev1.Pod) bool {
		if r.PodUpdated(pod) {
			return pod.Spec.NodeName != "" && !allowed(pod.Spec.NodeName)
		}
		// An OrderedReady StatefulSet waits for a Pending pod for ever, even after its template has been corrected.
		return in.NeedsEviction || ordered && cluster.UnschedulableMessage(pod) != ""
	})
}

// InProgress reports whether any of the rollouts has not finished. A problem that appears after a rollout has finished
// is not caused by the move, and so must not roll it back.
func InProgress(s *cluster.Snapshot, rollouts []component.Rollout) bool {
	return slices.ContainsFunc(rollouts, func(r component.Rollout) bool {
		pods := cluster.ActivePods(s, r.Current.Ref())
		return r.Restarts || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !r.PodUpdated(pod) }) ||
			r.Current.Replicas > 0 && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
	})
}
