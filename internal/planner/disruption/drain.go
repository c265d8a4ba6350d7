package disruption

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/draft"
)

var unschedulableField = edit.At("spec", "unschedulable")

// Cordon adds the step that cordons a node.
func (*Evictor) Cordon(ph *draft.Phase, n *corev1.Node) {
	ph.Patch(cluster.Nodes, n, draft.DrainOwner, "cordon", edit.Change{Field: unschedulableField, Value: true})
}

// Uncordon adds the step that uncordons a node, if it was oc-infra that cordoned it.
func (*Evictor) Uncordon(ph *draft.Phase, n *corev1.Node) {
	if ph.HasEntries(n, draft.DrainOwner) {
		ph.Patch(cluster.Nodes, n, "", "uncordon", edit.Change{Field: unschedulableField, Unrecorded: true},
			edit.DropEntries(ph.UndoRecord(n), draft.OwnedBy(draft.DrainOwner)))
	}
}

// Drain adds the steps that cordon a node which is about to be removed, and that evict its pods.
func (e *Evictor) Drain(ph *draft.Phase, n *corev1.Node) {
	e.Cordon(ph, n)
	for _, pod := range filter.Where(e.s.PodsOn(n.Name), func(pod *corev1.Pod) bool { return drain.Evicts(pod) && drain.ToleratesCordon(pod) }) {
		e.CheckEviction(ph, pod)
		ph.Note("%s tolerates a cordon, so an evicted pod could return to its node. The Machine API evicts it when it deletes the machine.", e.s.Owner(pod))
	}
	evictable := func(pod *corev1.Pod) bool { return drain.Evicts(pod) && !drain.ToleratesCordon(pod) }
	e.Evict(ph, filter.Where(ph.Predicted().PodsOn(n.Name), evictable))
	ph.Sim.RemoveNode(n.Name)
	ph.Deleted.Insert(cluster.RefOf(n))

	// On an unreachable node no kubelet confirms that the pods have stopped, and a StatefulSet replaces them only once the
	// Node is deleted. So there is nothing to wait for.
	if ready := cluster.NodeCondition(n, corev1.NodeReady); ready != nil && ready.Status == corev1.ConditionUnknown {
		return
	}
	ph.Wait(GoneGate(slices.DeleteFunc(filter.Where(e.s.PodsOn(n.Name), evictable), e.IsTerminatingRouter)))
	// The node is kept until the components run elsewhere, because until then their pods may have to return to it.
	for _, in := range filter.Where(e.instances, func(in component.Instance) bool { return !in.Agent && in.Object != nil && ph.Affected.Has(in.Ref()) }) {
		for _, w := range in.Workloads(e.s) {
			pods := cluster.ActivePods(e.s, w.Ref())
			if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return cluster.UnschedulableMessage(pod) != "" }); i >= 0 {
				fix := finding.Advice("To let the pod return to the node that was being drained:").Run("oc", "adm", "uncordon", n.Name)
				ph.Wait(plan.PodUnschedulable.Gate(fix, "pod %s cannot be scheduled: %s", cluster.RefOf(pods[i]).Path(), cluster.UnschedulableMessage(pods[i])))
			} else if w.Ref().Kind != cluster.CronJobs.Kind && len(filter.Where(pods, cluster.PodReady)) < w.Replicas {
				ph.Wait(plan.RolloutInProgress.Gate(nil, "%s is not Ready yet", w.Ref()))
			}
		}
	}
}

// nodesNotDrained returns the nodes that the steps so far neither remove nor cordon for removal.
func nodesNotDrained(d *draft.Draft) []*corev1.Node {
	return d.Predicted().NodesWhere(func(n *corev1.Node) bool {
		record, _ := edit.RecordOf(draft.Latest(d, n)) // A plan cannot have cordoned a node whose record is damaged.
		return len(record.Of(draft.OwnedBy(draft.DrainOwner))) == 0
	})
}
