package forecast

import (
	"maps"
	"slices"

	"github.com/infranodes/oc-infra/internal/lists"
)

// history holds the batches that ran since the nodes or their pods last changed in any other way, so that a search can
// replay them. An ordinary search tries the pods of earlier batches on every candidate node. A replay is more precise,
// because it only reaches the combinations of nodes that those batches can really produce.
type history struct {
	batches []recordedBatch
	// deletedSince has the pods that were deleted after the last batch, with their nodes.
	deletedSince bindings
}

// recordedBatch is a batch as it began.
type recordedBatch struct {
	rollouts []*rollout
	// oldPods has the pods that the rollouts replace, with their nodes.
	oldPods bindings
	// deletedBefore has the pods that were deleted between the previous batch and this batch, with their nodes.
	deletedBefore bindings
}

func (h *history) reset() { *h = history{} }

// deletePods deletes pods between two batches, and records that for a replay.
func (h *history) deletePods(pods ...*pod) {
	for _, p := range pods {
		if p.rollout != nil {
			// A replay treats the replicas of a rollout as interchangeable, so it cannot represent the deletion of one of them.
			h.reset()
		} else if len(h.batches) > 0 {
			h.deletedSince[p] = p.node
		}
		p.delete()
	}
}

// add records a batch before it is simulated.
func (h *history) add(b *batch) {
	if b.replacesSimulatedPods() {
		h.reset()
	}
	recorded := recordedBatch{rollouts: b.rollouts, oldPods: bindings{}, deletedBefore: h.deletedSince}
	for _, r := range b.rollouts {
		maps.Copy(recorded.oldPods, bindingsOf(r.oldPods))
	}
	h.batches = append(h.batches, recorded)
	h.deletedSince = bindings{}
}

// replacesSimulatedPods reports whether the batch deletes a pod that an earlier batch created.
func (b *batch) replacesSimulatedPods() bool {
	return slices.ContainsFunc(b.rollouts, func(r *rollout) bool {
		return slices.ContainsFunc(r.oldPods, func(p *pod) bool { return p.rollout != nil })
	})
}

// decideByHistory tries to decide the rollouts that are still uncertain, with a search from the first recorded batch.
func (b *batch) decideByHistory() {
	batches := b.state.history.batches
	if len(batches) < 2 || !slices.ContainsFunc(b.rollouts, func(r *rollout) bool { return r.searchUncertain }) {
		return
	}
	initial := bindings{}
	var replayed []*pod
	for _, recorded := range batches {
		maps.Copy(initial, recorded.oldPods)
		maps.Copy(initial, recorded.deletedBefore)
		replayed = slices.AppendSeq(replayed, maps.Keys(recorded.deletedBefore))
		for _, r := range recorded.rollouts {
			replayed = slices.Concat(replayed, r.oldPods, r.newPods)
		}
	}
	s := newSearch(b.rollouts, lists.Filter(b.assumedPods, func(p *pod) bool { return !slices.Contains(replayed, p) }))
	s.batches = batches
	s.movablePods = slices.Concat(replayed, s.assumedPods)

	previousBest := bindingsOf(s.movablePods)
	s.exploreFrom(initial)
	// Only a replay that tried every outcome replaces the verdicts of the first search.
	if s.budget > 0 && s.best != nil {
		s.conclude()
	} else {
		previousBest.restore(s.movablePods)
	}
}
