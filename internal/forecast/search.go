package forecast

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/infranodes/oc-infra/internal/lists"
)

// searchBudget is how many checks of a node or a pod one search may make. That many take some tens of milliseconds.
const searchBudget = 1_000_000

// decideBySearch decides the rollouts that the bounds left undecided, and leaves the pods bound as in the best case found.
func (b *batch) decideBySearch() {
	if !slices.ContainsFunc(b.rollouts, (*rollout).undecided) {
		return
	}
	b.resolveAssumedConstraints()
	groups := b.independentGroups()
	for _, rollouts := range lists.GroupBy(b.rollouts, groups.root) {
		if slices.ContainsFunc(rollouts, (*rollout).undecided) {
			group := groups.root(rollouts[0])
			assumedPods := lists.Filter(b.assumedPods, func(p *pod) bool { return groups.root(p.rollout) == group })
			newSearch(rollouts, assumedPods).run(b.initialBindings)
		}
	}
}

// resolveAssumedConstraints finds the constraints that limit where the assumed pods can be now. Only conflicts still
// apply after a pod is scheduled, and they may involve pods that were created since.
func (b *batch) resolveAssumedConstraints() {
	for i, p := range b.assumedPods {
		if i == 0 || p.rollout != b.assumedPods[i-1].rollout {
			p.rollout.assumedConstraints = &constraints{conflicts: findConflicts(b.state, p)}
		}
	}
}

// search is a depth-first search over every order of events and every choice of node, for a group of rollouts.
type search struct {
	rollouts, undecided []*rollout
	// batches are the batches that remain to be explored. The last one has the rollouts to decide.
	batches                  []recordedBatch
	assumedPods, movablePods []*pod
	// canComplete and canStall record which outcomes have been found for each rollout.
	canComplete, canStall map[*rollout]bool

	// best is the best outcome so far.
	best bindings
	// bestScore ranks best: first by the number of complete rollouts, and then by the number of bound new pods.
	bestScore []int
	// optimal is set if best completes every rollout except for the rollouts that never fit.
	optimal bool

	seed maphash.Seed
	// stateHash identifies the current bindings, and visited has the hashes of the states that were already explored.
	stateHash uint64
	visited   map[uint64]bool
	// budget is what remains of searchBudget.
	budget int
}

func newSearch(rollouts []*rollout, assumedPods []*pod) *search {
	return &search{
		rollouts:    rollouts,
		undecided:   lists.Filter(rollouts, (*rollout).undecided),
		batches:     []recordedBatch{{rollouts: rollouts}},
		assumedPods: assumedPods,
		canComplete: map[*rollout]bool{},
		canStall:    map[*rollout]bool{},
		seed:        maphash.MakeSeed(),
		visited:     map[uint64]bool{},
		budget:      searchBudget,
	}
}

// run searches from the initial bindings and gives each undecided rollout its verdict. It expects the pods to be bound as
// batch.simulate left them, and records those bindings as the first outcome.
func (s *search) run(initial bindings) {
	s.movablePods = slices.Clone(s.assumedPods)
	for _, r := range s.rollouts {
		s.movablePods = append(lists.AppendUnique(s.movablePods, r.oldPods...), r.newPods...)
	}
	s.recordOutcome()
	s.exploreFrom(initial)
	s.conclude()
}

func (s *search) exploreFrom(initial bindings) {
	initial.restore(s.movablePods)
	unbindAll(s.assumedPods)
	s.placeAssumedPods(s.assumedPods)
}

// conclude binds the pods as in the best outcome, and gives each undecided rollout its verdict.
func (s *search) conclude() {
	s.best.restore(s.movablePods)
	exhaustive := s.budget > 0
	for _, r := range s.undecided {
		r.searchUncertain = true
		r.searchNote = ""
		switch {
		case s.canComplete[r] && !r.complete() && exhaustive:
			// No outcome completes all rollouts, so some pod is certain to stay Pending, even if it is not known which.
			r.searchUncertain = false
			r.searchNote = "the pods compete with other pods for the same nodes, so one of the other pods may stay Pending instead"
		case s.canComplete[r] && s.canStall[r]:
			r.searchNote = "whether all pods fit depends on which nodes the scheduler picks, and in what order pods start"
		case exhaustive:
			r.searchUncertain = false
		case r.complete():
			r.searchNote = "the pods can fit, but so narrowly that other choices by the scheduler might leave one Pending"
		default:
			r.searchNote = "no placement was found that fits all pods, but there were too many placements to try them all"
		}
	}
}

// finished reports whether the budget is used up, or whether no further outcome could change a verdict.
func (s *search) finished() bool {
	mayChange := func(r *rollout) bool { return !s.canComplete[r] || !s.canStall[r] }
	return s.budget <= 0 || s.optimal && !slices.ContainsFunc(s.undecided, mayChange)
}

// placeAssumedPods tries the pods on every node that the scheduler might have given them, and explores each result.
func (s *search) placeAssumedPods(pods []*pod) {
	if len(pods) == 0 {
		// An assumed pod is unbound both before it is placed and after a rollout deletes it. Changing the hash keeps those
		// two states apart.
		s.stateHash++
		s.explore()
		s.stateHash--
		return
	}
	p := pods[0]
	f := p.rollout.assumedConstraints.preFilter()
	s.budget -= len(p.candidates) + len(s.movablePods)
	for _, n := range p.candidates {
		if f.fitsWithoutConflict(p, n) {
			s.tryBinding(p, n, func() { s.placeAssumedPods(pods[1:]) })
		}
	}
}

// explore tries every event that can happen next: deleting an old pod, or binding a new pod to a feasible node.
func (s *search) explore() {
	noEventPossible := true
	s.budget -= len(s.movablePods)
	rollouts := s.batches[0].rollouts
	for _, r := range rollouts {
		deletable, schedulable := r.strategy.next(r)
		for _, p := range deletable {
			noEventPossible = false
			s.tryBinding(p, nil, s.explore)
		}
		for _, p := range schedulable {
			if s.finished() {
				return
			}
			s.budget -= len(p.candidates) + r.constraints.preFilterCost
			for _, n := range feasibleNodes(p) {
				noEventPossible = false
				s.tryBinding(p, n, s.explore)
			}
		}
	}
	switch {
	case noEventPossible && len(s.batches) == 1:
		s.recordOutcome()
	case noEventPossible && allComplete(rollouts):
		// Only outcomes that complete an earlier batch lead on to the next batch. A real run stops when a pod stays Pending,
		// and the earlier batch's own Results have already reported that risk.
		s.exploreNextBatch()
	}
}

func (s *search) exploreNextBatch() {
	batches := s.batches
	s.batches = batches[1:]
	// The same bindings are a different state in each batch.
	s.stateHash++
	for p := range batches[1].deletedBefore {
		p.bind(nil)
	}
	s.explore()
	for p, n := range batches[1].deletedBefore {
		p.bind(n)
	}
	s.stateHash--
	s.batches = batches
}

// tryBinding binds a pod, calls next and undoes the binding. It does nothing if the resulting state was visited before.
func (s *search) tryBinding(p *pod, to *node, next func()) {
	from := p.node
	change := s.bindingHash(p, to) - s.bindingHash(p, from)
	if s.visited[s.stateHash+change] || s.finished() {
		return
	}
	s.stateHash += change
	s.visited[s.stateHash] = true
	p.bind(to)
	next()
	p.bind(from)
	s.stateHash -= change
}

// bindingHash returns the term that one pod adds to stateHash. It hashes the pod's representative, so that stateHash stays the
// same if interchangeable replicas swap nodes.
func (s *search) bindingHash(p *pod, n *node) uint64 {
	return maphash.Comparable(s.seed, struct {
		pod      *pod
		node     *node
		outdated bool
	}{pod: cmp.Or(p.representative, p), node: n, outdated: p.outdated})
}

// recordOutcome records a state in which no more events can happen.
func (s *search) recordOutcome() {
	var complete, bound int
	optimal := true
	for _, r := range s.rollouts {
		if r.complete() {
			s.canComplete[r] = true
			complete++
		} else {
			s.canStall[r] = true
			optimal = optimal && r.neverFits
		}
		bound += lists.Count(r.newPods, (*pod).bound)
	}
	if score := []int{complete, bound}; slices.Compare(score, s.bestScore) > 0 {
		s.best = bindingsOf(s.movablePods)
		s.bestScore = score
		s.optimal = optimal
	}
}
