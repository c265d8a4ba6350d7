package placement

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/planner/disruption"
)

// Roll forecasts an instance's rollouts, reports their risks and sets the phase's gate. allowed reports whether a workload's
// pods may run on a node.
func Roll(ph *draft.Phase, evictor *disruption.Evictor, in component.Instance, rollouts []component.Rollout,
	allowed func(workload cluster.Ref, node string) bool,
) {
	s, writes := ph.Cluster, ph.HasSteps()
	if writes && in.Disruption.HostedControlPlane {
		ph.Report(rule.HostedControlPlaneRestart.On(in.Ref(), "Every pod of its control plane is replaced, including its API servers and etcd.",
			disruption.OrLeaveAlone("Agree on a time with the users of that cluster", in)))
	}
	results := ph.Sim.Roll(lists.Map(rollouts, func(r component.Rollout) cluster.Workload { return r.Wanted })...)
	desired, serving := 0, 0
	for i, r := range rollouts {
		ref := r.Current.Ref()
		allowedNode := func(node string) bool { return allowed(ref, node) }
		if r.Restarts {
			evictor.Restarted.Insert(ref)
		}
		if r.Restarts && writes && r.Scales() {
			disruption.CheckRestart(ph, in, r.Wanted) // A Deployment is scaled before its pods are replaced.
		} else if r.Restarts && writes {
			disruption.CheckRestart(ph, in, r.Current)
		}
		first := len(ph.Steps)
		evictor.AddSteps(ph, podsToEvict(s, in, r, allowedNode))
		for j := first; writes && j < len(ph.Steps); j++ {
			ph.Steps[j].WaitReason = "its placement is not written yet"
		}
		if waitsForNode(s, r, results[i], allowedNode) {
			ph.WaitingForNode.Insert(ref)
		}
		ph.AddForecast(results[i])
		ph.Report(audit.Unschedulable(results[i])...)
		disruption.ReportStuckPods(ph, s.PodsOf(ref))
		gate := TemplateGate(ph, in, r)
		if ref.Kind != cluster.CronJobs.Kind {
			desired += r.Current.Replicas
			serving += min(r.Current.Replicas, lists.Count(s.PodsOf(ref), func(pod *corev1.Pod) bool { return health.IsServing(s, pod) }))
			if gate.State == plan.Passed && !onlyNodesAreMissing(ph, in, r, allowedNode) {
				gate = podsGate(s, r, allowedNode)
			}
		}
		ph.Wait(gate)
	}
	if ph.Gate.State == plan.Passed && serving < desired {
		ph.Gate.Message = fmt.Sprintf("%d of %s Ready; the others need a node that is out of service", serving, phrase.Count(desired, "pod"))
	} else if ph.Gate.State == plan.Passed && desired > 0 {
		ph.Gate.Message = phrase.Count(desired, "pod") + " Ready"
	}
	if reason := ph.WhyIncomplete(Namespace(in), cluster.Deployments); reason != "" && len(rollouts) == 0 && Namespace(in) != "" {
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
	return lists.Filter(s.PodsOf(r.Current.Ref()), func(pod *corev1.Pod) bool {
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
