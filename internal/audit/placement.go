package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// PlacementUnschedulable is the forecast's verdict on a component.
var PlacementUnschedulable = finding.Rule{
	Name: "placement-unschedulable", Severity: finding.Error,
	Summary: "A component's pods cannot all be placed: taint, selector, volume zone, anti-affinity, port or room.",
	Explanation: "Operators accept any selector and tolerations, and the mistake shows only as Pending pods, or as a rollout " +
		"that never ends while old pods keep serving. The rule schedules each component's wanted replicas from its template. " +
		"It also finds pods that run only because they started before their node was tainted, and would have nowhere to go " +
		"after a restart, and add-ons that were pinned to infra nodes by hand and match or tolerate none.\n\n" +
		"The usual cause is a toleration that names no value for a taint that has one. The next is a volume in a zone that has no infra node.",
}

// Unschedulable returns a finding if the forecast leaves some of a workload's pods Pending.
func Unschedulable(r forecast.Result) []finding.Finding {
	if r.Placed >= r.Pods {
		return nil
	}
	why, fix := account(r)
	return []finding.Finding{PlacementUnschedulable.On(r.Workload, fmt.Sprintf("%s be placed: %s.", share(r), why), finding.Advice(fix))}
}

func share(r forecast.Result) string {
	switch {
	case r.Pods == 1:
		return "Its pod cannot"
	case r.Placed == 0:
		return fmt.Sprintf("None of its %d pods can", r.Pods)
	}
	return fmt.Sprintf("%d of its %d pods cannot", r.Pods-r.Placed, r.Pods)
}

// account puts a result's reasons into a clause, and their fixes into a sentence.
func account(r forecast.Result) (why, fix string) {
	var whys, fixes []string
	for _, reason := range r.Reasons {
		whys, fixes = filter.AppendNew(whys, reason.Message), filter.AppendNew(fixes, reason.Fix)
	}
	if len(whys) == 0 {
		return "its rollout cannot finish", ocOn("describe", r.Workload)
	}
	return strings.Join(whys, "; "), capital(strings.Join(fixes, "; ")) + "."
}

// placed is a component's workload, as its operator is making it.
type placed struct {
	cluster.Workload
	instance instance
	// stale means that the operator has yet to act on the configuration.
	stale bool
}

// placedWorkloads returns the workloads of the components that are on infra nodes, or should be.
func (c *check) placedWorkloads() []placed {
	var all []placed
	for _, in := range c.instances {
		if in.Agent || !in.wish.Manage && !slices.ContainsFunc(in.placements, component.Placement.PinnedToInfra) || !c.readable(in) {
			continue
		}
		for _, part := range in.PlacementFields {
			c.seesWorkloads(part)
		}
		for _, r := range (component.Move{Instance: in.Instance, From: in.placements, To: in.placements}).Rollouts(c.Snapshot, in.Object) {
			switch {
			case r.Current.Ref().Kind == cluster.DaemonSets.Kind:
			case in.Unmanaged:
				all = append(all, placed{r.Current, in, false})
			default:
				all = append(all, placed{r.Wanted, in, r.Restarts})
			}
		}
	}
	return all
}

func placementUnschedulable(c *check) {
	if !c.sees(cluster.Nodes) {
		return
	}
	c.reportSettings()
	components := c.placedWorkloads()
	c.reportPinnedByHand(components)
	// Most workloads are in place, and need no simulation.
	doubtful := filter.Where(components, func(w placed) bool {
		return (w.Ref().Kind == cluster.CronJobs.Kind || c.seesIn(w.Object.GetNamespace(), cluster.Pods)) && !c.inPlace(w)
	})
	if len(doubtful) == 0 {
		return
	}
	workloads := make([]cluster.Workload, len(doubtful))
	for i, w := range doubtful {
		workloads[i] = w.Workload
	}
	sim := forecast.New(c.Snapshot)
	for i, r := range sim.Roll(workloads...) {
		for _, f := range Unschedulable(r) {
			c.report(f.Object, f.Message, c.placementFix(doubtful[i], r))
		}
		if r.Placed == r.Pods && !doubtful[i].stale {
			c.reportLongPending(r.Workload)
		}
		if r.Placed == r.Pods && len(r.Notes) > 0 {
			c.skip(fmt.Sprintf("%s is not in place yet, and %s", r.Workload, r.Notes[0]))
		}
	}
	for _, w := range doubtful {
		if w.stale || c.reported[w.Ref()] {
			continue
		}
		for _, r := range sim.Evict(c.stranded(w)...) {
			if why, _ := account(r); r.Placed < r.Pods {
				c.report(r.Workload, fmt.Sprintf("It runs only because it started before its node was tainted. After a restart, %s will stay Pending: %s.",
					phrase.Count(r.Pods-r.Placed, "pod"), why), c.placementFix(w, r))
			}
		}
	}
}

// unplaceable reports whether placement-unschedulable has a finding on a workload.
func (s *subject) unplaceable(workload cluster.Ref) bool {
	if s.placement == nil {
		s.placement = rule{PlacementUnschedulable, placementUnschedulable}.checkOn(s)
	}
	return s.placement.reported[workload]
}

// reportSettings finds what a component's own object gives away, which is all there is to go by in an Insights archive.
func (c *check) reportSettings() {
	for _, in := range c.instances {
		for i, part := range in.PlacementFields {
			switch p := in.placements[i]; {
			case p.UnsupportedSelector:
				c.report(in.Ref(), "Its node selector has an expression that its operator refuses, so no change to it takes effect.",
					lines("Write the selector as matchLabels:", ocOn("edit", in.Ref())))
			case p.Selector == nil || in.Unmanaged || len(part.Workloads) == 0 || len(part.ExistingWorkloads(c.Snapshot)) > 0:
			case p.PinnedToInfra() && !c.seesWorkloads(part):
				c.reportNowhere(in, part, p)
			case in.wish.Manage && !slices.ContainsFunc(c.nodes, placementReach(part, p).Selects):
				// The part may be turned off, or not have been created yet.
				c.reportAs(finding.Warning, in.Ref(), fmt.Sprintf("It gives %s the selector %s, which matches no node.", part.Workloads[0].Name, p.Selector),
					lines("Label nodes to match it, or correct it:", ocOn("edit", in.Ref())))
			}
		}
	}
}

func (c *check) reportNowhere(in instance, part component.PlacementField, p component.Placement) {
	reach := placementReach(part, p)
	name, fix := part.Workloads[0].Name, c.byTool("", "plan")
	if selected := filter.Where(c.nodes, reach.Selects); len(selected) == 0 {
		c.report(in.Ref(), fmt.Sprintf("It gives %s the selector %s, which matches no node.", name, p.Selector), fix)
	} else if !part.AppendsTolerations && !slices.ContainsFunc(selected, reach.Allows) {
		taints := reach.Untolerated(selected[0])
		c.report(in.Ref(), fmt.Sprintf("It pins %s to infra nodes without a toleration for %s%s, so its pods cannot be placed.",
			name, phrase.Taints(taints), forecast.TolerationMismatch(p.Tolerations, taints)), fix)
	}
}

// inPlace reports whether every wanted pod is on a node that it could go to again.
func (s *subject) inPlace(w placed) bool {
	reach := s.reachOf(w.Workload)
	if w.Ref().Kind == cluster.CronJobs.Kind {
		return slices.ContainsFunc(s.nodes, reach.Allows)
	}
	pods := s.settled(w.Ref())
	return !w.stale && len(pods) >= w.Replicas && !slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		n := s.Node(pod.Spec.NodeName)
		return n == nil || !reach.Allows(n)
	})
}

// stranded returns the pods on nodes whose taints their successors will not tolerate.
func (s *subject) stranded(w placed) []*corev1.Pod {
	reach := s.reachOf(w.Workload)
	return filter.Where(s.settled(w.Ref()), func(pod *corev1.Pod) bool {
		n := s.Node(pod.Spec.NodeName)
		return n != nil && len(reach.Untolerated(n)) > 0
	})
}

// patience is how long a pod may be unschedulable while a rollout or the autoscaler makes room for it.
const patience = 10 * time.Minute

// reportLongPending takes the scheduler's word for what the forecast cannot see, such as the room that unseen pods take.
func (c *check) reportLongPending(owner cluster.Ref) {
	for _, pod := range c.PodsOf(owner) {
		why := cluster.Unschedulable(pod)
		if why != "" && !cluster.Terminating(pod) && !pod.CreationTimestamp.IsZero() && c.Origin().CapturedAt.After(pod.CreationTimestamp.Add(patience)) {
			c.report(owner, fmt.Sprintf("Its pod %s is Pending, and the scheduler says: %s", pod.Name, why), ocOn("describe", cluster.RefOf(pod)))
		}
	}
}

func (s *subject) placementFix(w placed, r forecast.Result) string {
	misplaced := slices.ContainsFunc(r.Reasons, func(reason forecast.Reason) bool {
		return reason.Cause == forecast.Taint || reason.Cause == forecast.Selector
	})
	if misplaced && len(s.infra) > 0 && w.instance.wish.Manage && !s.leftAlone(w.instance) && !s.customerOwned(w.instance) {
		return s.byTool("Give it the selector and tolerations of the infra nodes:", "apply", "--only", w.instance.Name)
	}
	_, fix := account(r)
	return fix
}
