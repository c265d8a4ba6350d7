package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// PlacementUnschedulable reports the result of the scheduling forecast for a component.
var PlacementUnschedulable = finding.Rule{
	Name: "placement-unschedulable", Severity: finding.Error, OffersCommands: true,
	Summary: "A component's pods cannot all be scheduled, because of a taint, selector, volume zone, anti-affinity, port or resources.",
	Explanation: "Operators accept any node selector and tolerations. A mistake shows only as Pending pods, or as a rollout that " +
		"never finishes while the old pods keep serving. The rule simulates the scheduling of each component's replicas. It also " +
		"finds pods that run only because they started before their node was tainted, and could not be scheduled after a restart, " +
		"and add-ons that were pinned to infra nodes by hand but do not match or tolerate any of them.\n\n" +
		"The most common cause is a toleration with no value for a taint that has a value. The next most common is a volume in a " +
		"zone that has no infra node.",
}

// Unschedulable returns a finding if the forecast leaves some of a workload's pods Pending.
func Unschedulable(r forecast.Result) []finding.Finding {
	pods := fmt.Sprintf("%d of the %s's %d pods cannot", r.Pods-r.Placed, r.Workload.Kind, r.Pods)
	switch {
	case r.Placed >= r.Pods:
		return nil
	case r.Pods == 1:
		pods = "The pod cannot"
	case r.Placed == 0:
		pods = fmt.Sprintf("None of the %s's %d pods can", r.Workload.Kind, r.Pods)
	}
	cause, fix := explainForecast(r)
	return []finding.Finding{PlacementUnschedulable.On(r.Workload, fmt.Sprintf("%s be scheduled: %s.", pods, cause), fix)}
}

// explainForecast joins the reasons of a forecast into one clause, and their fixes into one sentence.
func explainForecast(r forecast.Result) (cause string, fix finding.Fix) {
	if len(r.Reasons) == 0 {
		return "the rollout cannot finish", advise("Find out what holds up the rollout:", finding.OC("describe", r.Workload))
	}
	var causes, fixes []string
	for _, reason := range r.Reasons {
		causes = lists.AppendUnique(causes, reason.Message)
		fixes = lists.AppendUnique(fixes, reason.Fix)
	}
	return strings.Join(causes, "; "), advise(capitalize(strings.Join(fixes, "; ")) + ".")
}

// desiredWorkload is a component's workload as it will be once the component's operator has applied the configuration.
type desiredWorkload struct {
	cluster.Workload
	instance instance
	// awaitsOperator is true if the operator has not updated the workload yet.
	awaitsOperator bool
}

// desiredWorkloads returns the workloads, other than DaemonSets, of the components that belong on infra nodes.
func desiredWorkloads(c *check) []desiredWorkload {
	var workloads []desiredWorkload
	for _, in := range c.instances {
		if in.Agent || !in.belongsOnInfra() || !c.requirePlacement(in) {
			continue
		}
		c.requireWorkloads(in.PlacementFields...)
		for _, r := range in.rollouts(c.Snapshot) {
			switch {
			case r.Current.Ref().Kind == cluster.DaemonSets.Kind:
				continue
			case in.Unmanaged: // The operator will not change the workload.
				workloads = append(workloads, desiredWorkload{Workload: r.Current, instance: in})
			default:
				workloads = append(workloads, desiredWorkload{Workload: r.Wanted, instance: in, awaitsOperator: r.Restarts})
			}
		}
	}
	return workloads
}

// isRolledOut reports whether every replica already runs on a node where its replacement could also run.
func (w desiredWorkload) isRolledOut(s *cluster.Snapshot) bool {
	constraints := workloadConstraints(s, w.Workload)
	pods := scheduledPods(s, w.Ref())
	if isCronJob(w.Workload) {
		return slices.ContainsFunc(s.Nodes(), constraints.Allows)
	}
	return !w.awaitsOperator && len(pods) >= w.Replicas && every(pods, func(pod *corev1.Pod) bool {
		n := s.Node(pod.Spec.NodeName)
		return n != nil && constraints.Allows(n)
	})
}

func checkPlacement(c *check) {
	if !c.require(cluster.Nodes) {
		return
	}
	for _, in := range c.instances {
		for i, field := range in.PlacementFields {
			checkConfiguredPlacement(c, in, field, in.placements[i])
		}
	}
	desired := desiredWorkloads(c)
	checkManuallyPinned(c, desired)
	// Most workloads are rolled out, and need no simulation.
	changing := lists.Filter(desired, func(w desiredWorkload) bool {
		return (isCronJob(w.Workload) || c.requireIn(w.Ref().Namespace, cluster.Pods)) && !w.isRolledOut(c.Snapshot)
	})
	if len(changing) == 0 {
		return
	}
	sim := forecast.New(c.Snapshot)
	checkRollouts(c, sim, changing)
	for _, w := range changing {
		if !w.awaitsOperator && !c.reported[w.Ref()] {
			checkRestart(c, sim, w)
		}
	}
}

// checkRollouts simulates the rollouts of the workloads, and reports the pods that would stay Pending.
func checkRollouts(c *check, sim *forecast.Simulation, changing []desiredWorkload) {
	workloads := lists.Map(changing, func(w desiredWorkload) cluster.Workload { return w.Workload })
	for i, r := range sim.Roll(workloads...) {
		for _, f := range Unschedulable(r) {
			c.report(f.Object, placementFix(c.auditContext, changing[i].instance, r), "%s", f.Message)
		}
		if r.Placed == r.Pods && !changing[i].awaitsOperator {
			reportLongPending(c, r.Workload)
		}
		if r.Placed == r.Pods && len(r.Notes) > 0 {
			c.markUnchecked(fmt.Sprintf("%s is not rolled out yet, and %s", r.Workload, r.Notes[0]))
		}
	}
}

// checkRestart simulates a restart of the workload's pods that run on nodes whose taints the workload does not tolerate.
func checkRestart(c *check, sim *forecast.Simulation, w desiredWorkload) {
	constraints := workloadConstraints(c.Snapshot, w.Workload)
	untolerated := c.NodesWhere(func(n *corev1.Node) bool { return len(constraints.Untolerated(n)) > 0 })
	for _, r := range sim.Evict(scheduledPodsOn(c.Snapshot, w.Ref(), untolerated)...) {
		if r.Placed < r.Pods {
			cause, _ := explainForecast(r)
			c.report(r.Workload, placementFix(c.auditContext, w.instance, r), "The %s runs only because its pods started before their "+
				"node was tainted. After a restart, %s will stay Pending: %s.", r.Workload.Kind, phrase.Count(r.Pods-r.Placed, "pod"), cause)
		}
	}
}

func placementFix(ctx *auditContext, in instance, r forecast.Result) finding.Fix {
	misconfigured := slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool {
		return reason.Cause == forecast.Taint || reason.Cause == forecast.Selector
	})
	if misconfigured && len(ctx.nodes.infra) > 0 && in.layout.Manage &&
		!in.keepsOwnPlacement(ctx.nodes.infraOrShared) && !ctx.offering.isCustomerWorkload(in) {
		return applyFix(ctx, "Give the component the node selector and tolerations for the infra nodes.", "--only", in.Name)
	}
	_, fix := explainForecast(r)
	return fix
}

// checkConfiguredPlacement checks a component's node selector and tolerations when its workloads are missing from the input.
// An Insights archive, for example, has the settings but not the workloads.
func checkConfiguredPlacement(c *check, in instance, field component.PlacementField, placement component.Placement) {
	const matchesNoNode = "The node selector for %s, %s, matches no node."
	ref := in.Ref()
	constraints := configuredConstraints(field, placement)
	switch {
	case placement.UnsupportedSelector:
		c.report(ref, editFix(ref, "Write the selector as matchLabels:"),
			"The node selector has an expression that the component's operator rejects, so no change to the selector takes effect.")
	case placement.Selector == nil || in.Unmanaged || len(field.Workloads) == 0 || len(field.ExistingWorkloads(c.Snapshot)) > 0:
		// There is no selector in effect to check, or checkRollouts checks the workloads themselves.
	case placement.PinnedToInfra() && !c.requireWorkloads(field):
		name := field.Workloads[0].Name
		fix := c.offering.ocInfraFix("Correct the node selector and the tolerations. To see what oc infra would change, run:", "plan")
		if selected := c.NodesWhere(constraints.Selects); len(selected) == 0 {
			c.report(ref, fix, matchesNoNode, name, placement.Selector)
		} else if !field.AppendsTolerations && !slices.ContainsFunc(selected, constraints.Allows) {
			taints := constraints.Untolerated(selected[0])
			c.report(ref, fix, "The %s pins %s to infra nodes without a toleration for %s%s, so the pods cannot be scheduled.",
				ref.Kind, name, phrase.Taints(taints), forecast.TolerationMismatch(placement.Tolerations, taints))
		}
	case in.layout.Manage && !slices.ContainsFunc(c.nodes.all, constraints.Selects):
		// This is only a warning, because the workload may be disabled or not created yet.
		fix := editFix(ref, "Label nodes to match the selector, or correct the selector:")
		c.reportAs(finding.Warning, ref, fix, matchesNoNode, field.Workloads[0].Name, placement.Selector)
	}
}

// pendingGracePeriod is how long a pod may be unschedulable while a rollout or the autoscaler frees resources for it.
const pendingGracePeriod = 10 * time.Minute

// reportLongPending reports a workload that has a pod that the real scheduler has long been unable to schedule. This catches
// what the forecast misses, for example because the requests of some pods were not read.
func reportLongPending(c *check, workload cluster.Ref) {
	for _, pod := range c.PodsOf(workload) {
		overdue := !pod.CreationTimestamp.IsZero() && c.Origin().CapturedAt.After(pod.CreationTimestamp.Add(pendingGracePeriod))
		if reason := cluster.UnschedulableMessage(pod); reason != "" && overdue && !cluster.Terminating(pod) {
			fix := advise("Remove the cause that the scheduler gives. The pod's events have the details:", finding.OC("describe", cluster.RefOf(pod)))
			c.report(workload, fix, "Pod %s is Pending, and the scheduler says: %s", pod.Name, reason)
		}
	}
}
