package placement

import (
	"cmp"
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

// PlanRollouts forecasts an instance's rollouts, reports their risks and sets the phase's gate. allowed reports whether a workload's
// pods may run on a node.
func PlanRollouts(ph *draft.Phase, evictor *disruption.Evictor, in component.Instance, rollouts []component.Rollout,
	allowed func(workload cluster.Ref, node string) bool,
) {
	s := ph.Cluster
	writesPlacement := ph.HasSteps()
	if writesPlacement && in.Disruption.HostedControlPlane {
		ph.Report(rule.HostedControlPlaneRestart.On(in.Ref(), "Every pod of its control plane is replaced, including its API servers and etcd.",
			disruption.OrLeaveAlone("Agree on a time with the users of that cluster", in)))
	}
	wanted := lists.Map(rollouts, func(r component.Rollout) cluster.Workload { return r.Wanted })
	results := ph.Sim.Roll(wanted...)
	for i, r := range rollouts {
		ref := r.Current.Ref()
		allowedNode := func(node string) bool { return allowed(ref, node) }
		if r.Restarts {
			evictor.Restarted.Insert(ref)
			if writesPlacement {
				checkRestart(ph, in, r)
			}
		}
		firstEviction := len(ph.Steps)
		evictor.AddEvictionSteps(ph, podsToEvict(s, in, r, allowedNode))
		if writesPlacement {
			for j := firstEviction; j < len(ph.Steps); j++ {
				ph.Steps[j].WaitReason = "its placement is not written yet"
			}
		}
		if waitsForNode(s, r, results[i], allowedNode) {
			ph.WaitingForNode.Insert(ref)
		}
		ph.AddForecast(results[i])
		ph.Report(audit.Unschedulable(results[i])...)
		disruption.ReportStuckPods(ph, s.PodsOf(ref))
		ph.Wait(rolloutGate(ph, in, r, allowedNode))
	}
	if ph.Gate.State == plan.Passed {
		ph.Gate.Message = cmp.Or(describeReadyPods(s, rollouts), ph.Gate.Message)
	}
	if namespace := Namespace(in); len(rollouts) == 0 && namespace != "" {
		if reason := ph.WhyIncomplete(namespace, cluster.Deployments); reason != "" {
			ph.MarkUnchecked(fmt.Sprintf("the pods of %s are not forecast: %s", in.Name, reason), audit.PlacementUnschedulable)
		}
	}
}

// checkRestart reports what is lost when a rollout replaces a workload's pods.
func checkRestart(ph *draft.Phase, in component.Instance, r component.Rollout) {
	w := r.Current
	if r.Scales() {
		w = r.Wanted // A Deployment is scaled before its pods are replaced, so the new number of replicas counts.
	}
	disruption.CheckRestart(ph, in, w)
}

// describeReadyPods returns the message of a gate that has passed, or "" if the rollouts are meant to have no pods.
func describeReadyPods(s *cluster.Snapshot, rollouts []component.Rollout) string {
	isServing := func(pod *corev1.Pod) bool { return health.IsServing(s, pod) }
	desired, serving := 0, 0
	for _, r := range rollouts {
		if ref := r.Current.Ref(); ref.Kind != cluster.CronJobs.Kind {
			desired += r.Current.Replicas
			serving += min(r.Current.Replicas, lists.Count(s.PodsOf(ref), isServing))
		}
	}
	switch {
	case serving < desired:
		return fmt.Sprintf("%d of %s Ready; the others need a node that is out of service", serving, phrase.Count(desired, "pod"))
	case desired > 0:
		return phrase.Count(desired, "pod") + " Ready"
	}
	return ""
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
	statefulSet, _ := r.Current.Object.(*appsv1.StatefulSet)
	ordered := statefulSet != nil && statefulSet.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	return lists.Filter(s.PodsOf(r.Current.Ref()), func(pod *corev1.Pod) bool {
		if r.PodUpdated(pod) {
			return pod.Spec.NodeName != "" && !allowed(pod.Spec.NodeName)
		}
		// An OrderedReady StatefulSet waits for a Pending pod for ever, even after its template has been corrected.
		return in.NeedsEviction || ordered && cluster.UnschedulableMessage(pod) != ""
	})
}

// InProgress reports whether any of the rollouts has not finished. Callers use it to allow a rollback only during a rollout,
// because a problem that appears afterwards is not caused by the move.
func InProgress(s *cluster.Snapshot, rollouts []component.Rollout) bool {
	for _, r := range rollouts {
		pods := cluster.ActivePods(s, r.Current.Ref())
		hasOutdatedPod := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !r.PodUpdated(pod) })
		hasScheduledPod := slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
		if r.Restarts || hasOutdatedPod || r.Current.Replicas > 0 && !hasScheduledPod {
			return true
		}
	}
	return false
}
