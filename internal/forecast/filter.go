package forecast

import (
	"math"
	"slices"
)

// filterState evaluates a pod's constraints while every other pod stays on its current node. It corresponds to the
// state that kube-scheduler's PreFilter plugins compute for its Filter plugins.
type filterState struct {
	*constraints
	// These slices are parallel to conflicts, affinity.topologyKeys and spreads, respectively.
	conflictCounts, affinityCounts, spreadCounts []podsPerDomain
	// globalMinimums has, for each spread constraint, the pod count from which skew is measured.
	globalMinimums []int
	// noAffinityMatch is set if no pod that matches the required affinity is bound in any domain.
	noAffinityMatch bool
}

// podsPerDomain counts bound pods by the value of a topology key.
type podsPerDomain map[string]int

// countPerDomain counts the bound pods in each domain of a topology key. If eligibleNodes is not nil, a pod counts only if
// eligibleNodes is true at the id of its node.
func countPerDomain(key string, pods []*pod, eligibleNodes []bool) podsPerDomain {
	var counts podsPerDomain
	for _, p := range pods {
		if p.unbound() || eligibleNodes != nil && !eligibleNodes[p.node.id] {
			continue
		}
		if domain, ok := p.node.domain(key); ok {
			if counts == nil {
				counts = podsPerDomain{}
			}
			counts[domain]++
		}
	}
	return counts
}

func (c podsPerDomain) inDomainOf(n *node, key string) int {
	if len(c) == 0 {
		return 0
	}
	if domain, ok := n.domain(key); ok {
		return c[domain]
	}
	return 0
}

func (c *constraints) preFilter() filterState {
	f := filterState{constraints: c, noAffinityMatch: true}
	for _, conflict := range c.conflicts {
		f.conflictCounts = append(f.conflictCounts, countPerDomain(conflict.topologyKey, conflict.pods, nil))
	}
	for _, key := range c.affinity.topologyKeys {
		counts := countPerDomain(key, c.affinity.pods, nil)
		f.affinityCounts = append(f.affinityCounts, counts)
		if len(counts) > 0 {
			f.noAffinityMatch = false
		}
	}
	for _, spread := range c.spreads {
		counts := countPerDomain(spread.topologyKey, spread.pods, spread.eligibleNodes)
		f.spreadCounts = append(f.spreadCounts, counts)
		f.globalMinimums = append(f.globalMinimums, globalMinimum(&spread, counts))
	}
	return f
}

// globalMinimum returns the pod count of the emptiest domain, or 0 if there are fewer domains than minDomains.
func globalMinimum(spread *spreadConstraint, counts podsPerDomain) int {
	// A domain without pods has no entry in counts.
	if len(counts) != len(spread.domains) || len(counts) < spread.minDomains {
		return 0
	}
	minimum := math.MaxInt32
	for _, count := range counts {
		minimum = min(minimum, count)
	}
	return minimum
}

// firstConflict returns the index of the first conflict that rules out the node, or -1.
func (f *filterState) firstConflict(n *node) int {
	for i, conflict := range f.conflicts {
		if f.conflictCounts[i].inDomainOf(n, conflict.topologyKey) > 0 {
			return i
		}
	}
	return -1
}

// fitsWithoutConflict checks resources, host ports and anti-affinity. If it fails, binding more pods cannot make it pass.
func (f *filterState) fitsWithoutConflict(p *pod, n *node) bool {
	return n.fits(p.requests()) && f.firstConflict(n) < 0
}

// satisfiesAffinity checks the required pod affinity. Like the scheduler, it lets the first of a group of pods with
// affinity to each other start in any domain.
func (f *filterState) satisfiesAffinity(n *node) bool {
	firstReplica := f.noAffinityMatch && f.affinity.matchesSelf
	for i, key := range f.affinity.topologyKeys {
		if !n.hasTopologyKey(key) || !firstReplica && f.affinityCounts[i].inDomainOf(n, key) == 0 {
			return false
		}
	}
	return true
}

// spreadHeadroom returns how many other pods the node's domain can get before spread constraint i rules out the node.
// The result is negative if the constraint rules out the node already.
func (f *filterState) spreadHeadroom(i int, n *node) int {
	spread := &f.spreads[i]
	if !n.hasTopologyKey(spread.topologyKey) {
		return -1
	}
	return spread.maxSkew - (f.spreadCounts[i].inDomainOf(n, spread.topologyKey) + spread.selfMatch - f.globalMinimums[i])
}

// noSpread is the value for "none" where the index of a spread constraint is expected.
const noSpread = -1

// satisfiesSpreads checks the spread constraints. ignoredSpread is the index of a constraint to skip, or noSpread.
func (f *filterState) satisfiesSpreads(n *node, ignoredSpread int) bool {
	for i := range f.spreads {
		if i != ignoredSpread && f.spreadHeadroom(i, n) < 0 {
			return false
		}
	}
	return true
}

// feasibleNodes returns the nodes that would now pass the scheduler's filters for a new pod of a rollout.
func feasibleNodes(p *pod) []*node {
	f := p.rollout.constraints.preFilter()
	return filterNodes(p.candidates, func(n *node) bool { return f.isFeasible(p, n) })
}

func (f *filterState) isFeasible(p *pod, n *node) bool {
	return f.fitsWithoutConflict(p, n) && f.satisfiesAffinity(n) && f.satisfiesSpreads(n, noSpread)
}

// filterNodes returns the nodes that pass a test. If all pass, as is usual in a large cluster, it returns the same slice, which
// saves copying hundreds of nodes for each pod. The caller must therefore not change the result.
func filterNodes(nodes []*node, test func(*node) bool) []*node {
	firstFailed := slices.IndexFunc(nodes, func(n *node) bool { return !test(n) })
	if firstFailed < 0 {
		return slices.Clip(nodes)
	}
	passed := append(make([]*node, 0, len(nodes)-1), nodes[:firstFailed]...)
	for _, n := range nodes[firstFailed+1:] {
		if test(n) {
			passed = append(passed, n)
		}
	}
	return passed
}
