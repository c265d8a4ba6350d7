package forecast

import (
	"cmp"
	"slices"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// batch is the rollouts of one call to Roll or Evict, which run at the same time.
type batch struct {
	state *clusterState
	// rollouts has only the rollouts that create pods.
	rollouts []*rollout
	// assumedPods were placed by earlier batches, and had more than one candidate node.
	assumedPods []*pod
	// movablePods are the assumed, old and new pods.
	movablePods []*pod
	// initialBindings has the nodes of the movable pods from when the batch began.
	initialBindings bindings
	demand          *worstCaseDemand
	// nextStartIndex is where nodesToScore continues in a long list of candidates.
	nextStartIndex int
}

// runBatch carries out rollouts at the same time, and returns a Result for each.
func runBatch(s *clusterState, rollouts ...*rollout) []Result {
	for _, r := range rollouts {
		if len(r.newPods) == 0 {
			s.history.deletePods(r.oldPods...)
		}
	}
	b := newBatch(s, lists.Filter(rollouts, func(r *rollout) bool { return len(r.newPods) > 0 }))
	if len(b.rollouts) > 0 {
		b.decideByBounds()
		s.history.add(b)
		b.simulate()
		b.decideBySearch()
		b.decideByHistory()
	}
	results := lists.Map(rollouts, b.result)
	b.commit()
	return results
}

func newBatch(s *clusterState, rollouts []*rollout) *batch {
	b := &batch{state: s, rollouts: rollouts}
	b.assumedPods = lists.Filter(s.assumedPods, func(p *pod) bool { return p.bound() && len(p.candidates) > 1 })
	markMovable := func(pods []*pod) {
		for _, p := range lists.Filter(pods, func(p *pod) bool { return !p.movable }) {
			p.movable = true
			b.movablePods = append(b.movablePods, p)
		}
	}
	markMovable(b.assumedPods)
	for _, r := range rollouts {
		for _, p := range r.oldPods {
			p.outdated = true
			// An old pod that is also an assumed pod keeps its candidates. Any other old pod can only be on its node.
			if !p.movable {
				p.candidates = []*node{p.node}
			}
		}
		markMovable(r.oldPods)
		markMovable(r.newPods)
	}
	b.initialBindings = bindingsOf(b.movablePods)
	return b
}

// decideByBounds finds the candidate nodes of each new pod, and decides the rollouts for which worst-case bounds
// suffice. Both steps need the movable pods to be unbound.
func (b *batch) decideByBounds() {
	unbindAll(b.movablePods)
	defer b.initialBindings.restore(b.movablePods)
	allowed := allowedNodesCache{nodes: b.state.nodes}
	for _, r := range b.rollouts {
		r.constraints = newConstraints(b.state, r.newPods[0], allowed.get(r.newPods[0]))
		b.findCandidates(r)
	}
	b.demand = newWorstCaseDemand(b)
	for _, r := range b.rollouts {
		b.state.checkVolumeSupply(r)
		r.alwaysFits = b.demand.alwaysFits(r)
		r.neverFits = !r.alwaysFits && neverFits(r)
	}
}

// findCandidates sets the volume constraints and the candidate nodes of a rollout's new pods. Pods that admission refuses
// get no candidates.
func (b *batch) findCandidates(r *rollout) {
	f := r.constraints.preFilter()
	for _, p := range r.newPods {
		if !p.isRepresentative() {
			p.volumes = p.representative.volumes
			p.candidates = p.representative.candidates
		} else if r.rejection == nil {
			p.volumes = volumeBinder{state: b.state, pod: p}.constraints()
			p.candidates = filterNodes(f.toleratedNodes, func(n *node) bool { return f.fitsWithoutConflict(p, n) && p.canMount(n) })
		}
	}
}

// simulate runs the rollouts as far as they get, with the nodes that the scheduler would probably choose. Rollouts with
// the fewest candidate nodes and the largest pods go first, because that order most often gives the best case.
func (b *batch) simulate() {
	rollouts := slices.SortedStableFunc(slices.Values(b.rollouts), hardestToPlaceFirst)
	for progress := true; progress; {
		progress = false
		for _, r := range rollouts {
			prefs := newPreferences(b.state, r)
			for r.step(b, prefs) {
				progress = true
			}
		}
		rollouts = slices.DeleteFunc(rollouts, (*rollout).complete)
	}
}

func hardestToPlaceFirst(a, b *rollout) int {
	podA, podB := a.newPods[0], b.newPods[0]
	return cmp.Or(cmp.Compare(len(podA.candidates), len(podB.candidates)), slices.Compare(podB.requests(), podA.requests()))
}

// commit makes the outcome the starting point of the next batch.
func (b *batch) commit() {
	for _, p := range b.movablePods {
		p.movable, p.outdated = false, false
	}
	b.state.assumedPods = b.assumedPods
	if b.replacesSimulatedPods() || !allComplete(b.rollouts) {
		b.state.history.reset()
	}
	for _, r := range b.rollouts {
		deleteAll(lists.Filter(r.oldPods, (*pod).unbound))
		// A StatefulSet cannot create a pod while the old pod of the same name exists.
		neverCreated := func(p *pod) bool { return r.rejection != nil || p.replaces != nil && p.replaces.bound() }
		deleteAll(lists.Filter(r.newPods, neverCreated))
		b.state.assumedPods = append(b.state.assumedPods, r.newPods...)
	}
}

func (b *batch) result(r *rollout) Result {
	objects := b.state.objects
	if r.searchNote != "" {
		r.addNote("%s", r.searchNote)
	}
	var capacityUnknown []*node
	for _, p := range lists.Filter(r.newPods, (*pod).bound) {
		if p.node.capacityUnknown() {
			capacityUnknown = lists.AppendUnique(capacityUnknown, p.node)
		} else if why := objects.WhyIncomplete(cluster.Pods, ""); why != "" && !p.node.planned {
			r.addNote("pods that were not seen may already use the nodes' resources: %s", why)
		}
	}
	result := Result{
		Workload:  r.workload,
		Pods:      len(r.keptPods) + len(r.newPods),
		Reasons:   diagnose(b.state, r),
		Uncertain: r.uncertain || r.searchUncertain,
		Notes:     r.notes,
	}
	for _, p := range lists.Filter(slices.Concat(r.keptPods, r.newPods), (*pod).bound) {
		result.Placed++
		result.Nodes = append(result.Nodes, p.node.Name)
	}
	result.noteUnknownCapacity(capacityUnknown)
	namespace := r.workload.Namespace
	if len(r.newPods) > 0 && objects.Namespace(namespace) == nil && objects.WhyIncomplete(cluster.Namespaces, "") != "" {
		result.Notes = append(result.Notes,
			"namespace "+namespace+" was not seen, so its default node selector and tolerations were not checked")
	}
	return result
}
