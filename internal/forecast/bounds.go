package forecast

import (
	"maps"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/lists"
)

// This file decides rollouts by worst-case bounds, which hold whatever the scheduler chooses. The functions expect the
// batch's movable pods to be unbound. If alwaysFits and neverFits both return false, the search has to decide.

// worstCaseDemand is the requests that each node would carry if every movable pod that could run there did.
type worstCaseDemand struct {
	// perNode has those requests, by node id.
	perNode []quantities
	// contended says, by node id, whether perNode exceeds what the node has free. Only such a node can run out of a resource.
	contended []bool
	// total and largest are the sum and the maximum of the requests of all movable pods.
	total, largest quantities
	// pods is the number of movable pods.
	pods int
}

func newWorstCaseDemand(b *batch) *worstCaseDemand {
	nodeIDs := b.state.nextNodeID
	d := &worstCaseDemand{perNode: make([]quantities, nodeIDs), contended: make([]bool, nodeIDs), pods: len(b.movablePods)}
	for _, p := range b.movablePods {
		d.total.add(p.requests(), 1)
		// Adding the excess raises each resource to its maximum.
		d.largest.add(p.requests().excessOver(d.largest), 1)
	}
	// lastCounted has, by node id, the rollout whose replica was added last. It is used to count only one replica on a node
	// if anti-affinity or a host port keeps the replicas from sharing that node.
	lastCounted := make([]*rollout, nodeIDs)
	addReplicas := func(pods []*pod) {
		for _, p := range pods {
			for _, n := range p.candidates {
				if lastCounted[n.id] != p.rollout || !slices.ContainsFunc(p.rollout.constraints.exclusiveKeys, n.hasTopologyKey) {
					d.perNode[n.id].add(p.requests(), 1)
					lastCounted[n.id] = p.rollout
				}
			}
		}
	}
	addReplicas(b.assumedPods)
	for _, r := range b.rollouts {
		addReplicas(r.newPods)
		// An old pod with several candidates is an assumed pod, and has been counted already.
		for _, p := range lists.Filter(r.oldPods, func(p *pod) bool { return len(p.candidates) == 1 }) {
			n := p.candidates[0]
			requests := p.requests()
			excludesNewPods := func(c conflict) bool { return n.hasTopologyKey(c.topologyKey) && slices.Contains(c.pods, p) }
			if lastCounted[n.id] == r && slices.ContainsFunc(r.constraints.conflicts, excludesNewPods) {
				// The node holds either this pod or a new pod, so only the larger request counts.
				requests = requests.excessOver(r.newPods[0].requests())
				lastCounted[n.id] = nil
			}
			d.perNode[n.id].add(requests, 1)
		}
	}
	for _, n := range b.state.nodes {
		d.contended[n.id] = !n.fits(d.perNode[n.id])
	}
	return d
}

// domainBlockers describes the movable pods that one conflict or spread constraint of a new pod refers to. Each of these
// pods, once bound, can rule out its whole topology domain for the new pod.
type domainBlockers struct {
	topologyKey string
	// maxBound is how many of the pods can be bound at the same time.
	maxBound int
	// domains are the domains that the pods can rule out.
	domains sets.Set[string]
	// spread is the index of the spread constraint that counts the pods, or noSpread for a conflict.
	spread int
}

func (b domainBlockers) canBlock(n *node) bool {
	domain, ok := n.domain(b.topologyKey)
	return ok && b.domains.Has(domain)
}

func findDomainBlockers(r *rollout, f *filterState) []domainBlockers {
	var all []domainBlockers
	add := func(key string, pods []*pod, spread int) {
		movable := lists.Filter(pods, (*pod).isMovable)
		ownPods := lists.Count(movable, func(p *pod) bool { return p.rollout == r || slices.Contains(r.oldPods, p) })
		maxBound := len(movable) - ownPods + min(ownPods, r.strategy.maxBoundWhenStalled(r))
		domains := candidateDomains(key, movable)
		if spread != noSpread {
			// The pods cannot rule out a domain that could take all of them without exceeding maxSkew.
			for _, n := range f.toleratedNodes {
				if f.spreadHeadroom(spread, n) >= maxBound {
					domains.Delete(n.Labels[key])
				}
			}
		}
		if maxBound > 0 {
			all = append(all, domainBlockers{topologyKey: key, maxBound: maxBound, domains: domains, spread: spread})
		}
	}
	for _, conflict := range f.conflicts {
		add(conflict.topologyKey, conflict.pods, noSpread)
	}
	for i, spread := range f.spreads {
		// A constraint with a single domain has no skew, unless minDomains asks for more domains.
		if len(spread.domains) > 1 || spread.minDomains > 1 {
			add(spread.topologyKey, spread.pods, i)
		}
	}
	return all
}

// alwaysFits reports whether each new pod of the rollout has a feasible node, wherever the other movable pods go.
func (d *worstCaseDemand) alwaysFits(r *rollout) bool {
	f := r.constraints.preFilter()
	isOtherMovable := func(p *pod) bool { return p.movable && (p.rollout != r || len(r.newPods) > 1) }
	if f.noAffinityMatch && slices.ContainsFunc(f.affinity.pods, isOtherMovable) {
		// No pod that the affinity selects is bound yet. The first one to be scheduled fixes the domain for the rollout's pods,
		// and the bounds cannot tell which domain that is.
		return false
	}
	blockers := findDomainBlockers(r, &f)
	return !slices.ContainsFunc(r.newPods, func(p *pod) bool { return p.isRepresentative() && !d.podAlwaysFits(p, &f, blockers) })
}

func (d *worstCaseDemand) podAlwaysFits(p *pod, f *filterState, blockers []domainBlockers) bool {
	feasible := func(ignoredSpread int) []*node {
		return filterNodes(p.candidates, func(n *node) bool { return f.satisfiesAffinity(n) && f.satisfiesSpreads(n, ignoredSpread) })
	}
	if d.oneNodeRemains(p, feasible(noSpread), blockers) {
		return true
	}
	// A spread constraint always allows its emptiest domain, so it can be ignored if a node remains in every domain.
	for i, spread := range f.spreads {
		byDomain := groupByDomain(feasible(i), spread.topologyKey)
		otherBlockers := lists.Filter(blockers, func(b domainBlockers) bool { return b.spread != i })
		mayRunOut := func(domain string) bool { return !d.oneNodeRemains(p, byDomain[domain], otherBlockers) }
		if len(spread.domains) >= max(1, spread.minDomains) && !slices.ContainsFunc(spread.domains.UnsortedList(), mayRunOut) {
			return true
		}
	}
	return false
}

// oneNodeRemains reports whether the blockers and a shortage of resources together cannot rule out all of these nodes.
func (d *worstCaseDemand) oneNodeRemains(p *pod, nodes []*node, blockers []domainBlockers) bool {
	// A blocker can rule out a blockable node. An unblockable node can only be ruled out by a shortage of resources.
	var unblockable, blockable []*node
	for _, n := range nodes {
		switch {
		case slices.ContainsFunc(blockers, func(b domainBlockers) bool { return b.canBlock(n) }):
			blockable = append(blockable, n)
		case d.contended[n.id]:
			unblockable = append(unblockable, n)
		default:
			return true
		}
	}
	// At worst, the blockers go to the domains that have the most nodes.
	maxBlocked := 0
	for _, b := range blockers {
		nodesPerDomain := map[string]int{}
		for _, n := range lists.Filter(blockable, b.canBlock) {
			domain, _ := n.domain(b.topologyKey)
			nodesPerDomain[domain]++
		}
		sizes := slices.Sorted(maps.Values(nodesPerDomain))
		largestSizes := sizes[max(0, len(sizes)-b.maxBound):]
		for _, size := range largestSizes {
			maxBlocked += size
		}
	}
	return !d.canFill(p, unblockable, blockable, maxBlocked)
}

// canFill reports whether the other movable pods might fill every unblockable node and all but maxBlocked of the blockable
// nodes. A node is full when it has too little of any one resource for p. Filling the nodes takes both enough pods and
// enough requests in total, so the result is false if either falls short.
func (d *worstCaseDemand) canFill(p *pod, unblockable, blockable []*node, maxBlocked int) bool {
	// minCost returns the lowest total cost of filling the nodes. The blockers are assumed to rule out the blockable nodes
	// that would cost the most to fill.
	minCost := func(costOf fillCost) (sum float64) {
		costs := make([]float64, 0, len(unblockable)+len(blockable))
		for _, n := range slices.Concat(unblockable, blockable) {
			costs = append(costs, d.costToFill(n, p, costOf))
		}
		slices.Sort(costs[len(unblockable):])
		for _, cost := range costs[:len(costs)-min(maxBlocked, len(blockable))] {
			sum += cost
		}
		return sum
	}

	// First count the cost in pods, as if every pod had the largest request.
	podsNeeded := minCost(func(resource int, amount int64) float64 {
		return math.Ceil(float64(amount) / float64(d.largest[resource]))
	})
	otherPods := d.pods - 1
	if podsNeeded > float64(otherPods) {
		return false
	}

	// Then count the cost in shares. One share is everything that the other pods request of one resource, so those pods
	// can supply one share for each resource that may run out.
	var scarceResources []int
	sharesNeeded := minCost(func(resource int, amount int64) float64 {
		scarceResources = lists.AppendUnique(scarceResources, resource)
		return float64(amount) / float64(d.total[resource]-p.requests()[resource])
	})
	const roundingError = 1e-9
	return sharesNeeded <= float64(len(scarceResources))+roundingError
}

// fillCost measures what it takes for other pods to use up an amount of a resource.
type fillCost func(resource int, amount int64) float64

// costToFill returns the lowest cost of leaving too little of any one resource for p on a node. The cost is infinite if no
// resource can run out on the node.
func (d *worstCaseDemand) costToFill(n *node, p *pod, costOf fillCost) float64 {
	cheapest := math.Inf(1)
	for resource, request := range p.requests() {
		if request > 0 && n.insufficient(resource, d.perNode[n.id].at(resource)) {
			cheapest = min(cheapest, costOf(resource, n.free(resource)-request+1))
		}
	}
	return cheapest
}

// neverFits reports whether the nodes cannot hold all new pods of the rollout, even without any other movable pod.
func neverFits(r *rollout) bool {
	f := r.constraints.preFilter()
	// Pod affinity may come to allow more nodes if another rollout moves a matching pod, or if the pod matches its own
	// terms under several topology keys, because each replica then adds its node's domains.
	affinityMayWiden := len(f.affinity.topologyKeys) > 1 && f.affinity.matchesSelf ||
		slices.ContainsFunc(f.affinity.pods, func(p *pod) bool { return p.movable && p.rollout != r })
	var nodes []*node
	for _, p := range lists.Filter(r.newPods, (*pod).isRepresentative) {
		usable := filterNodes(p.candidates, func(n *node) bool { return affinityMayWiden || f.satisfiesAffinity(n) })
		if len(usable) == 0 {
			return true
		}
		if nodes == nil {
			nodes = usable
		} else {
			nodes = sets.New(slices.Concat(nodes, usable)...).UnsortedList()
		}
	}
	return maxNewPods(r, &f, nodes) < len(r.newPods)
}

// maxNewPods returns an upper bound on how many of a rollout's new pods the nodes can hold. It is the lowest of the limits
// that resources, conflicts between the replicas and spread constraints each impose.
func maxNewPods(r *rollout, f *filterState, nodes []*node) int {
	capacity := func(nodes []*node) (pods int) {
		for _, n := range nodes {
			pods += n.maxPods(r.newPods[0].requests(), len(r.newPods))
		}
		return pods
	}
	limit := capacity(nodes)
	for _, key := range f.exclusiveKeys {
		withoutKey := lists.Filter(nodes, func(n *node) bool { return !n.hasTopologyKey(key) })
		limit = min(limit, len(groupByDomain(nodes, key))+capacity(withoutKey))
	}
	for i, spread := range f.spreads {
		pods := 0
		minimum := maxGlobalMinimum(spread, f.spreadCounts[i])
		countsNewPods := slices.Contains(spread.pods, r.newPods[0])
		for domain, members := range groupByDomain(nodes, spread.topologyKey) {
			headroom := minimum + spread.maxSkew - f.spreadCounts[i][domain]
			if countsNewPods {
				pods += min(capacity(members), max(0, headroom))
			} else if headroom >= 0 {
				pods += capacity(members)
			}
		}
		limit = min(limit, pods)
	}
	return limit
}

// maxGlobalMinimum returns an upper bound on the pod count of a spread constraint's emptiest domain, wherever the movable
// pods go. A domain in which no movable pod has a candidate node keeps its current count.
func maxGlobalMinimum(spread spreadConstraint, counts podsPerDomain) int {
	if len(spread.domains) < spread.minDomains {
		return 0
	}
	minimum := len(spread.pods)
	reachable := candidateDomains(spread.topologyKey, lists.Filter(spread.pods, (*pod).isMovable))
	for domain := range spread.domains.Difference(reachable) {
		minimum = min(minimum, counts[domain])
	}
	return minimum
}

// candidateDomains returns the topology domains in which any of the pods might be placed.
func candidateDomains(key string, pods []*pod) sets.Set[string] {
	domains := sets.New[string]()
	for i, p := range pods {
		// Skip a replica that has the same candidates as the previous pod. Interchangeable replicas do, unless one of them
		// is an old pod, whose only candidate is its current node.
		if i > 0 && p.representative != nil && p.representative == pods[i-1].representative &&
			len(p.candidates) > 1 && len(pods[i-1].candidates) > 1 {
			continue
		}
		for _, n := range p.candidates {
			if domain, ok := n.domain(key); ok {
				domains.Insert(domain)
			}
		}
	}
	return domains
}
