package placement

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
)

// rolloutGate passes once a workload has its new pod template, and its pods have been replaced as far as they can be.
func rolloutGate(ph *draft.Phase, in component.Instance, r component.Rollout, allowed func(node string) bool) plan.Gate {
	gate := TemplateGate(ph, in, r)
	if gate.State != plan.Passed || r.Current.Ref().Kind == cluster.CronJobs.Kind || onlyNodesAreMissing(ph, in, r, allowed) {
		return gate
	}
	return podsGate(ph.Cluster, r, allowed)
}

// TemplateGate passes once an instance's operator has copied the placement to a workload's pod template. If the operator
// is known to ignore the placement, it also blocks the plan, because a run would wait until it timed out.
func TemplateGate(ph *draft.Phase, in component.Instance, r component.Rollout) plan.Gate {
	if r.TemplateUpdated(&r.Current.Template.Spec) && !r.Scales() {
		return plan.Gate{}
	}
	workload := r.Current.Ref()
	if reason := r.WhyIgnored(ph.Cluster); reason != "" {
		fix := finding.Advice("Remove its node selector, or set one of plain labels that matches a schedulable node:").Then(editCommand(in))
		ph.Report(rule.PlacementIgnored.On(in.Ref(), fmt.Sprintf("The component's operator would not update %s, because %s.", workload, reason), fix))
		return plan.PlacementIgnored.Gate(fix, "the operator of %s does not update %s, because %s", in.Ref(), workload, reason)
	}
	gate := plan.OperatorPending.Gate(finding.Advicef("Check that the operator of %s is running, and read its log.", in.Name),
		"its operator has not updated %s yet", workload)
	if entry, _ := component.Lookup(in.Component()); entry.Operator != "" {
		gate.Fix = gate.Fix.Run("oc", "describe", "clusteroperator", entry.Operator)
		if degraded := ph.Cluster.OperatorCondition(entry.Operator, configv1.OperatorDegraded); degraded.Status == configv1.ConditionTrue {
			gate.Message += ", and is degraded: " + degraded.Message
		}
	}
	return gate
}

// podsGate passes once all of a workload's pods are updated, available and on allowed nodes. It does not wait for
// terminating pods, because a router may take an hour to stop.
func podsGate(s *cluster.Snapshot, r component.Rollout, allowed func(node string) bool) plan.Gate {
	ref := r.Current.Ref()
	replicas := r.Current.Replicas
	pods := cluster.ActivePods(s, ref)
	done := lists.Count(pods, func(pod *corev1.Pod) bool {
		return r.PodUpdated(pod) && health.IsServing(s, pod) && allowed(pod.Spec.NodeName)
	})
	if done >= replicas && done == len(pods) && r.Current.RolledOut() {
		return plan.Gate{}
	}

	describe := finding.OC("describe", ref)
	if refusal := health.CreationFailure(r.Current); refusal != "" {
		return plan.PodCreationRefused.Gate(describe, "%s cannot create its pods: %s", ref, refusal)
	}
	gate := plan.RolloutInProgress.Gate(describe, "%s is finishing its rollout", ref)
	available, minReadySeconds := r.Current.AvailableReplicas()
	if done < replicas {
		gate.Message = fmt.Sprintf("%s has %d of %s updated and Ready", ref, done, phrase.Count(replicas, "pod"))
	} else if minReadySeconds > 0 && available < replicas {
		gate.Message = fmt.Sprintf("%s has %d of %s available; a pod must be Ready for %ds to count", ref, available, phrase.Count(replicas, "pod"), minReadySeconds)
	}
	// A terminating pod may be about to free the host port or the resources that an unschedulable pod needs.
	mayBecomeSchedulable := slices.ContainsFunc(s.PodsOf(ref), func(pod *corev1.Pod) bool {
		return cluster.Terminating(pod) && allowed(pod.Spec.NodeName) && !health.IsStuckTerminating(s, pod)
	})
	for _, pod := range lists.Filter(pods, r.PodUpdated) {
		describe := finding.OC("describe", cluster.RefOf(pod))
		unschedulable := cluster.UnschedulableMessage(pod)
		failure := health.FailingContainer(pod)
		switch {
		case unschedulable != "" && !mayBecomeSchedulable:
			return plan.PodUnschedulable.Gate(describe, "pod %s cannot be scheduled: %s", cluster.RefOf(pod).Path(), unschedulable)
		case unschedulable == "" && failure != nil: // The kubelet retries, so the gate keeps waiting.
			gate = plan.RolloutInProgress.Gate(describe, "%s; %s is in %s", gate.Message, pod.Name, failure.State.Waiting.Reason)
		}
	}
	return gate
}

// waitsForNode reports whether a workload already has its placement, and lacks pods only because a node is cordoned, down,
// under pressure or gone. The plan did not cause that, and cannot repair it.
func waitsForNode(s *cluster.Snapshot, r component.Rollout, result forecast.Result, allowed func(node string) bool) bool {
	mustMove := func(pod *corev1.Pod) bool {
		return !health.IsOnDownNode(s, pod) && (!r.PodUpdated(pod) || pod.Spec.NodeName != "" && !allowed(pod.Spec.NodeName))
	}
	if r.Restarts || slices.ContainsFunc(cluster.ActivePods(s, r.Current.Ref()), mustMove) {
		return false
	}
	return slices.ContainsFunc(result.Reasons, func(reason forecast.Reason) bool {
		// A volume's zone may have no node because the Machine in that zone has failed.
		return reason.Cause == forecast.Unavailable || reason.Cause == forecast.Volume && len(health.FailedMachinesWithoutNode(s)) > 0
	})
}

// onlyNodesAreMissing reports whether a rollout cannot go on until some nodes are back in service, and has otherwise finished.
// The gate then passes, unless the component serves traffic and has no serving pod.
func onlyNodesAreMissing(ph *draft.Phase, in component.Instance, r component.Rollout, allowed func(node string) bool) bool {
	s := ph.Cluster
	ref := r.Current.Ref()
	waitingForNode := ph.WaitingForNode.Has(ref)
	unreplaced := health.UnreplacedPods(s, ref)
	// A StatefulSet stops its rollout at a pod on a down node. A Deployment deletes an outdated pod there, and goes on.
	rolloutStopped := ref.Kind == cluster.StatefulSets.Kind && len(unreplaced) > 0
	if !rolloutStopped {
		unreplaced = lists.Filter(unreplaced, r.PodUpdated)
	}
	serving := 0
	for _, pod := range cluster.ActivePods(s, ref) {
		switch {
		case health.IsServing(s, pod) && (rolloutStopped || r.PodUpdated(pod) && allowed(pod.Spec.NodeName)):
			serving++
		case slices.Contains(unreplaced, pod), waitingForNode && pod.Spec.NodeName == "":
			// The pod is on a node that is down, or is Pending until a node returns.
		default:
			return false
		}
	}
	if serving == 0 && in.Disruption.ServesTraffic {
		return false
	}
	restAreOnDownNodes := len(unreplaced) > 0 && serving+len(unreplaced) >= r.Current.Replicas
	return waitingForNode || restAreOnDownNodes
}
