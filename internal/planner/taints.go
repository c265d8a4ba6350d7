package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/provider"
)

// A NoExecute taint deletes pods at once, whatever their PodDisruptionBudgets say. So a plan evicts those pods first, and
// adds the taint afterwards. In between, temporary NoSchedule taints keep the evicted pods from returning to the node.

// sealingTaint is the temporary taint for pods that tolerate a pool's NoSchedule taints, but not its NoExecute taints.
var sealingTaint = corev1.Taint{Key: "infranodes.dev/sealing", Effect: corev1.TaintEffectNoSchedule}

func isSealingTaint(t corev1.Taint) bool { return t.MatchTaint(&sealingTaint) }

func hasSealingTaint(n *corev1.Node) bool { return slices.ContainsFunc(n.Spec.Taints, isSealingTaint) }

func toleratesAll(pod *corev1.Pod, taints []corev1.Taint) bool {
	return len(cluster.Untolerated(taints, pod.Spec.Tolerations)) == 0
}

// temporaryTaints returns a NoSchedule copy of each NoExecute taint, if the pool has no NoSchedule taint of its own.
func temporaryTaints(p *pool.Pool) []corev1.Taint {
	if slices.ContainsFunc(p.Taints, func(t corev1.Taint) bool { return !cluster.IsNoExecute(t) && cluster.IsBlockingTaint(t) }) {
		return nil
	}
	taints := lists.Filter(p.Taints, cluster.IsNoExecute)
	for i := range taints {
		taints[i].Effect = corev1.TaintEffectNoSchedule
	}
	return taints
}

// isTemporaryOn returns a test for the taints that oc-infra put on a target until it gets the pool's NoExecute taints.
func isTemporaryOn(d *draft.Draft, p *pool.Pool, t provider.Target) func(corev1.Taint) bool {
	record := d.UndoRecord(t.Object)
	return func(taint corev1.Taint) bool {
		e, recorded := record.Find(t.TaintsField.TaintField(taint))
		return isSealingTaint(taint) || pool.HasTaint(temporaryTaints(p), taint) && recorded && e.Original == nil
	}
}

// simulateWithoutSealingTaint hides the sealing taint of an interrupted run from the forecast, because this run removes it.
func simulateWithoutSealingTaint(d *draft.Draft, n *corev1.Node) {
	if n = draft.Latest(d, n); hasSealingTaint(n) {
		n = n.DeepCopy()
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, isSealingTaint)
		d.Sim.Update(n)
	}
}

// evictWithFinalTaints plans evictions, and forecasts them against the pools' final taints in place of the temporary ones. The
// finding for a pod with nowhere to run then names the toleration that it really lacks.
func evictWithFinalTaints(ph *draft.Phase, in *inputs, pods []*corev1.Pod) {
	if len(pods) == 0 {
		return
	}
	var originals []*corev1.Node
	for _, p := range in.layout.Pools {
		for _, t := range in.layout.nodeTargets(p) {
			isTemporary := isTemporaryOn(ph.Draft, p, t)
			if n, ok := t.Object.(*corev1.Node); ok && slices.ContainsFunc(t.Taints, isTemporary) {
				withFinalTaints := n.DeepCopy()
				withFinalTaints.Spec.Taints = pool.WithTaints(slices.DeleteFunc(withFinalTaints.Spec.Taints, isTemporary), p.MissingTaints(t.Taints))
				ph.Sim.Update(withFinalTaints)
				originals = append(originals, n)
			}
		}
	}
	in.evictor.Evict(ph, pods)
	// Put the temporary taints back, because later phases are forecast before the final taints are added.
	for _, n := range originals {
		ph.Sim.Update(n)
		simulateWithoutSealingTaint(ph.Draft, n)
	}
}
