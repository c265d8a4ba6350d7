package disruption

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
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

// Drain adds the steps that empty a node which is about to be removed.
func (e *Evictor) Drain(ph *draft.Phase, n *corev1.Node) {
	e.DrainAndKeep(ph, n)
	for _, pod := range lists.Filter(drain.Pods(e.snapshot, n.Name), drain.ToleratesCordon) {
		e.CheckEviction(ph, pod)
		ph.Note("%s tolerates a cordon, so an evicted pod could return to its node. The Machine API evicts it when it deletes the machine.", e.snapshot.Owner(pod))
	}
	ph.Sim.RemoveNode(n.Name)
	ph.Deleted.Insert(cluster.RefOf(n))
}

// DrainAndKeep adds the steps that cordon a node and evict its pods, apart from those that tolerate the cordon. Unlike
// Drain, it does not expect the node to be removed.
func (e *Evictor) DrainAndKeep(ph *draft.Phase, n *corev1.Node) {
	e.Cordon(ph, n)
	evictable := func(pod *corev1.Pod) bool { return drain.Evicts(pod) && !drain.ToleratesCordon(pod) }
	e.Evict(ph, lists.Filter(ph.Predicted().PodsOn(n.Name), evictable))
	stillOnNode := lists.Filter(e.snapshot.PodsOn(n.Name), evictable)
	ph.Wait(PodsDeletedGate(e.snapshot, slices.DeleteFunc(stillOnNode, e.IsTerminatingRouter)))
	if !health.IsDown(n) {
		e.waitForComponents(ph, n)
	}
}

// waitForComponents makes the phase wait until the affected components are Ready on other nodes. Until then the drained node
// must stay as it is, because their pods may have to return to it.
func (e *Evictor) waitForComponents(ph *draft.Phase, drained *corev1.Node) {
	isUnschedulable := func(pod *corev1.Pod) bool { return cluster.UnschedulableMessage(pod) != "" }
	for _, in := range e.instances {
		if in.Agent || in.Object == nil || !ph.Affected.Has(in.Ref()) {
			continue
		}
		for _, w := range in.Workloads(e.snapshot) {
			if pod, found := lists.Find(cluster.ActivePods(e.snapshot, w.Ref()), isUnschedulable); found {
				fix := finding.Advice("To let the pod return to the node that was being drained:").Run("oc", "adm", "uncordon", drained.Name)
				ph.Wait(plan.PodUnschedulable.Gate(fix, "pod %s cannot be scheduled: %s", cluster.RefOf(pod).Path(), cluster.UnschedulableMessage(pod)))
			} else if w.Ref().Kind != cluster.CronJobs.Kind && e.servingPods(w)+len(health.UnreplacedPods(e.snapshot, w.Ref())) < w.Replicas {
				ph.Wait(plan.RolloutInProgress.Gate(nil, "%s is not Ready yet", w.Ref()))
			}
		}
	}
}

func (e *Evictor) servingPods(w cluster.Workload) int {
	return lists.Count(e.snapshot.PodsOf(w.Ref()), func(pod *corev1.Pod) bool { return health.IsServing(e.snapshot, pod) })
}

// nodesNotDrained returns the nodes that the steps so far neither remove nor cordon for removal.
func nodesNotDrained(d *draft.Draft) []*corev1.Node {
	return d.Predicted().NodesWhere(func(n *corev1.Node) bool {
		record, _ := edit.RecordOf(draft.Latest(d, n)) // A plan cannot have cordoned a node whose record is damaged.
		return len(record.EntriesWhere(draft.OwnedBy(draft.DrainOwner))) == 0
	})
}
