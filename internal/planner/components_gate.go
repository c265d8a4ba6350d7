package planner

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// templateGate passes once the instance's operator has carried the placement over to a workload.
func (b *builder) templateGate(in component.Instance, r component.Rollout) Gate {
	if r.TemplateUpdated(&r.Current.Template.Spec) {
		return Gate{}
	}
	if reason := r.IgnoredReason(b.s); reason != "" {
		return b.ignoredGate(in, r, reason)
	}
	gate := waiting("its operator has not updated %s yet", r.Current.Ref()).WithFix("Check that the operator of " + in.Name + " is running, and read its log.")
	c, _ := component.Lookup(in.Component())
	if c.Operator == "" {
		return gate
	}
	gate.Fix = gate.Fix.Run("oc", "describe", "clusteroperator", c.Operator)
	if degraded := b.s.OperatorCondition(c.Operator, configv1.OperatorDegraded); degraded.Status == configv1.ConditionTrue {
		gate.Message += ", and is degraded: " + degraded.Message
	}
	return gate
}

// rolloutGate passes once all the wanted pods are updated, available and in place. Terminating ones do not count: a
// router may take an hour to stop.
func (b *builder) rolloutGate(in component.Instance, r component.Rollout, inPlace func(node string) bool) Gate {
	ref := r.Current.Ref()
	if gate := b.templateGate(in, r); gate.State != Passed || ref.Kind == cluster.CronJobs.Kind {
		return gate
	}
	all := b.s.PodsOf(ref)
	pods := filter.Where(all, func(pod *corev1.Pod) bool { return !cluster.Terminating(pod) })
	arrived := len(filter.Where(pods, func(pod *corev1.Pod) bool {
		return r.PodUpdated(pod) && cluster.PodReady(pod) && inPlace(pod.Spec.NodeName)
	}))
	if arrived >= r.Current.Replicas && arrived == len(pods) && r.Current.RolledOut() {
		return Gate{}
	}

	gate := waiting("%s has %d of %s updated and Ready", ref, min(arrived, r.Current.Replicas), phrase.Count(r.Current.Replicas, "pod")).WithFix(
		phrase.Command("oc", "-n", ref.Namespace, "describe", strings.ToLower(ref.Kind), ref.Name))
	if arrived >= r.Current.Replicas {
		gate.Message = fmt.Sprintf("%s is finishing its rollout", ref)
		if available, after := r.Current.AvailableReplicas(); after > 0 && available < r.Current.Replicas {
			gate.Message = fmt.Sprintf("%s has %d of %s available; a pod must be Ready for %ds to count",
				ref, available, phrase.Count(r.Current.Replicas, "pod"), after)
		}
	}
	if refusal := creationRefused(r.Current); refusal != "" {
		return stuck("%s cannot create its pods: %s", ref, refusal).WithFix(gate.Fix.String())
	}
	for _, pod := range filter.Where(pods, r.PodUpdated) {
		fix := phrase.Command("oc", "-n", pod.Namespace, "describe", "pod", pod.Name)
		if reason := cluster.Unschedulable(pod); reason != "" {
			// A sibling that is stopping may be about to free the very port or room.
			if !slices.ContainsFunc(all, func(other *corev1.Pod) bool { return cluster.Terminating(other) && inPlace(other.Spec.NodeName) }) {
				return stuck("pod %s cannot be scheduled: %s", cluster.RefOf(pod).Path(), reason).WithFix(fix)
			}
		} else if reason := startFailure(pod); reason != "" {
			gate = waiting("%s; %s is in %s", gate.Message, pod.Name, reason).WithFix(fix)
		}
	}
	return gate
}

func creationRefused(w cluster.Workload) string {
	if d, ok := w.Object.(*appsv1.Deployment); ok && d.Status.ObservedGeneration >= d.Generation {
		for _, c := range d.Status.Conditions {
			if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return c.Message
			}
		}
	}
	return ""
}

// startFailure returns why the kubelet keeps failing to start a container, or "". It retries, so that is no reason to stop.
func startFailure(pod *corev1.Pod) string {
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if w := c.State.Waiting; w != nil && (strings.HasSuffix(w.Reason, "BackOff") || strings.Contains(w.Reason, "Err")) {
			return w.Reason
		}
	}
	return ""
}
