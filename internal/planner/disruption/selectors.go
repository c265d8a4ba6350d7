package disruption

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// PinnedComponent is a component instance that selects the infra nodes, with the Fix that removes its selector.
type PinnedComponent struct {
	Name string
	Fix  finding.Fix
}

// CheckSelectors blocks a plan that leaves a workload with no node to select, by removing nodes or their labels. The
// workload's pods may keep running, but its next pod could never be scheduled.
func (e *Evictor) CheckSelectors(d *draft.Draft, after *cluster.Snapshot) {
	losesLabels := func(n *corev1.Node) bool {
		nodeAfter := after.Node(n.Name)
		return nodeAfter == nil || !pool.HasLabels(nodeAfter, n.Labels)
	}
	if !slices.ContainsFunc(e.snapshot.Nodes(), losesLabels) {
		return
	}
	ph := d.BeginPhase(plan.StageCheck, plan.MainTask, "")
	nodes := after.Nodes()
	for _, kind := range []cluster.Kind{cluster.Deployments, cluster.StatefulSets, cluster.CronJobs} {
		d.MarkUnchecked(d.WhyIncomplete("", kind), audit.PlacementUnschedulable)
		for _, o := range after.Objects(kind) {
			if w, ok := cluster.AsWorkload(o); ok && w.Replicas > 0 {
				e.reportIfNoNodeLeft(ph, w, nodes)
			}
		}
	}
}

// reportIfNoNodeLeft adds a finding, and returns true, if a workload selects some nodes before the plan and none of the
// remaining nodes.
func (e *Evictor) reportIfNoNodeLeft(ph *draft.Phase, w cluster.Workload, remaining []*corev1.Node) bool {
	selects := func(n *corev1.Node) bool { return cluster.Selects(&w.Template.Spec, n) }
	if slices.ContainsFunc(remaining, selects) {
		return false
	}
	selected := phrase.Names(e.snapshot.NodesWhere(selects))
	if len(selected) == 0 {
		return false
	}
	message := fmt.Sprintf("The workload selects only %s. This plan removes those nodes or their labels, so its pods would have no node.", phrase.ShortList(selected))
	fix := finding.Advice("Change its node selector or affinity first, or keep those nodes in the layout.")
	if pinned, ok := e.StillPinned[w.Ref()]; ok {
		message += fmt.Sprintf(" It belongs to %s, which is still pinned to the infra nodes and has no undo record.", pinned.Name)
		fix = pinned.Fix
	}
	ph.Report(audit.PlacementUnschedulable.On(w.Ref(), message, fix))
	return true
}
