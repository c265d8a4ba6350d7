package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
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
		causes, fixes = lists.AppendUnique(causes, reason.Message), lists.AppendUnique(fixes, reason.Fix)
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
			case in.Unmanaged:
				workloads = append(workloads, desiredWorkload{r.Current, in, false})
			default:
				workloads = append(workloads, desiredWorkload{r.Wanted, in, r.Restarts})
			}
		}
	}
	return workloads
}

// isRolledOut reports whether every replica already runs on a node where its replacement could also run.
func (w desiredWorkload) isRolledOut(s *cluster.Snapshot) bool {
	nc, pods := workloadConstraints(s, w.Workload), scheduledPods(s, w.Ref())
	if isCronJob(w.Workload) {
		return slices.ContainsFunc(s.Nodes(), nc.Allows)
	}
	return !w.awaitsOperator && len(pods) >= w.Replicas && every(pods, func(pod *corev1.Pod) bool {
		n := s.Node(pod.Spec.NodeName)
		return n != nil && nc.Allows(n)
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
	for i, r := range sim.Roll(lists.Map(changing, func(w desiredWorkload) cluster.Workload { return w.Workload })...) {
		for _, f := range Unschedulable(r) {
			c.report(f.Object, placementFix(c.auditContext, changing[i].instance, r), "%s", f.Message)
		}
		if r.Placed == r.Pods && !changing[i].awaitsOperator {
			reportLongPending(c, r.Workload)
		}
		if r.Placed == r.Pods && len(r.Notes) > 0 {
			c.skip(fmt.Sprintf("%s is not rolled out yet, and %s", r.Workload, r.Notes[0]))
		}
	}
	for _, w := range changing {
		if w.awaitsOperator || c.reported[w.Ref()] {
			continue
		}
		// Simulate a restart of the pods that are on nodes whose taints the workload does not tolerate.
		nc := workloadConstraints(c.Snapshot, w.Workload)
		untolerated := c.NodesWhere(func(n *corev1.Node) bool { return len(nc.Untolerated(n)) > 0 })
		for _, r := range sim.Evict(scheduledPodsOn(c.Snapshot, w.Ref(), untolerated)...) {
			if cause, _ := explainForecast(r); r.Placed < r.Pods {
				c.report(r.Workload, placementFix(c.auditContext, w.instance, r), "The %s runs only because its pods started before their "+
					"node was tainted. After a restart, %s will stay Pending: %s.", r.Workload.Kind, phrase.Count(r.Pods-r.Placed, "pod"), cause)
			}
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

// checkConfiguredPlacement finds the mistakes that a component's settings show without its workloads. An Insights archive
// has only the settings.
func checkConfiguredPlacement(c *check, in instance, field component.PlacementField, p component.Placement) {
	const matchesNoNode = "The node selector for %s, %s, matches no node."
	ref, nc := in.Ref(), configuredConstraints(field, p)
	switch {
	case p.UnsupportedSelector:
		c.report(ref, editFix(ref, "Write the selector as matchLabels:"),
			"The node selector has an expression that the component's operator rejects, so no change to the selector takes effect.")
	case p.Selector == nil || in.Unmanaged || len(field.Workloads) == 0 || len(field.ExistingWorkloads(c.Snapshot)) > 0:
	case p.PinnedToInfra() && !c.requireWorkloads(field):
		name := field.Workloads[0].Name
		fix := c.offering.ocInfra("Correct the node selector and the tolerations. To see what oc infra would change, run:", "plan")
		if selected := c.NodesWhere(nc.Selects); len(selected) == 0 {
			c.report(ref, fix, matchesNoNode, name, p.Selector)
		} else if !field.AppendsTolerations && !slices.ContainsFunc(selected, nc.Allows) {
			taints := nc.Untolerated(selected[0])
			c.report(ref, fix, "The %s pins %s to infra nodes without a toleration for %s%s, so the pods cannot be scheduled.",
				ref.Kind, name, phrase.Taints(taints), forecast.TolerationMismatch(p.Tolerations, taints))
		}
	case in.layout.Manage && !slices.ContainsFunc(c.nodes.all, nc.Selects):
		// This is only a warning, because the workload may be disabled or not created yet.
		fix := editFix(ref, "Label nodes to match the selector, or correct the selector:")
		c.reportAs(finding.Warning, ref, fix, matchesNoNode, field.Workloads[0].Name, p.Selector)
	}
}

// checkManuallyPinned finds the add-ons that an administrator pinned to infra nodes, and that cannot be scheduled there.
func checkManuallyPinned(c *check, components []desiredWorkload) {
	c.require(cluster.Pods, cluster.Deployments, cluster.StatefulSets)
	checked := sets.New(lists.Map(components, desiredWorkload.Ref)...)
	for _, o := range slices.Concat(c.Objects(cluster.Deployments), c.Objects(cluster.StatefulSets)) {
		w, _ := cluster.AsWorkload(o)
		if nc := workloadConstraints(c.Snapshot, w); !checked.Has(w.Ref()) && w.Replicas > 0 && w.Template.Spec.NodeName == "" &&
			c.nodes.requestsInfra(nc) && c.classifier.Workload(w).Class != subscription.Application {
			checkPinnedAddOn(c, w.Ref(), nc)
		}
		checked.Insert(w.Ref())
	}
	// If a workload was not read, its Pending pods stand in for its template.
	for _, pod := range c.PodsOn("") {
		owner, nc := c.Owner(pod), NodeConstraintsOf(c.Snapshot, pod.Namespace, &pod.Spec)
		if !checked.Has(owner) && !cluster.IsDaemon(pod) && !cluster.Terminating(pod) &&
			c.nodes.requestsInfra(nc) && c.classifier.Pod(pod).Class != subscription.Application {
			checkPinnedAddOn(c, owner, nc)
		}
	}
}

func checkPinnedAddOn(c *check, workload cluster.Ref, nc NodeConstraints) {
	if slices.ContainsFunc(c.nodes.all, nc.Allows) {
		reportLongPending(c, workload)
		return
	}
	cause, instruction := fmt.Sprintf("no node matches its selector %s", labels.Set(nc.spec.NodeSelector)), "Correct the node selector"
	if selected := c.NodesWhere(nc.Selects); len(selected) > 0 {
		taints := permanentTaints(nc.Untolerated(selected[0]))
		cause = "it does not tolerate the taint " + phrase.Taints(taints) + forecast.TolerationMismatch(nc.spec.Tolerations, taints)
		instruction = "Add a toleration for " + phrase.Taints(taints)
	} else if nc.rejected {
		cause = "its namespace's default node selector or tolerations are malformed, or conflict with its own"
	} else if nc.spec.Affinity != nil && nc.spec.Affinity.NodeAffinity != nil {
		cause += " and its node affinity"
	}
	fix := editFix(workload, "%s. If an operator manages the workload, change the operator's settings. Otherwise, run:", instruction)
	severity, effect := finding.Error, "its pods cannot be scheduled"
	if len(scheduledPods(c.Snapshot, workload)) > 0 &&
		every(c.PodsOf(workload), func(p *corev1.Pod) bool { return p.Spec.NodeName != "" }) {
		severity, effect = finding.Warning, "its pods will stay Pending after a restart"
	}
	c.reportAs(severity, workload, fix, "The %s is pinned to infra nodes, but %s: %s.", workload.Kind, effect, cause)
}

// pendingGracePeriod is how long a pod may be unschedulable while a rollout or the autoscaler frees resources for it.
const pendingGracePeriod = 10 * time.Minute

// reportLongPending trusts the scheduler where the forecast lacks information, such as the requests of pods that were not read.
func reportLongPending(c *check, workload cluster.Ref) {
	for _, pod := range c.PodsOf(workload) {
		overdue := !pod.CreationTimestamp.IsZero() && c.Origin().CapturedAt.After(pod.CreationTimestamp.Add(pendingGracePeriod))
		if reason := cluster.UnschedulableMessage(pod); reason != "" && overdue && !cluster.Terminating(pod) {
			fix := advise("Remove the cause that the scheduler gives. The pod's events have the details:", finding.OC("describe", cluster.RefOf(pod)))
			c.report(workload, fix, "Pod %s is Pending, and the scheduler says: %s", pod.Name, reason)
		}
	}
}
