package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
)

// These are the default weights of the scheduler's Score plugins, relative to the score for free resources.
const (
	taintWeight      = 3
	preferenceWeight = 2
)

// preferences are a pod's soft scheduling constraints. They only decide which node a Result shows, and never whether the
// pods fit. The real scores cannot be predicted, because they also depend on the images that each node has pulled.
type preferences struct {
	podAffinity, spread []weightedAffinityTerm
	// nodeAffinity is nil if the pod has no preferred node affinity, or if its terms are malformed.
	nodeAffinity *nodeaffinity.PreferredSchedulingTerms
}

// weightedAffinityTerm favors the topology domains of some pods or, with a negative weight, penalizes those domains.
type weightedAffinityTerm struct {
	topologyKey string
	pods        []*pod
	weight      int
}

// spreadFrom returns a term that penalizes a domain for each of the pods that runs in it.
func spreadFrom(topologyKey string, pods []*pod) weightedAffinityTerm {
	return weightedAffinityTerm{topologyKey: topologyKey, pods: pods, weight: -1}
}

func newPreferences(s *clusterState, r *rollout) preferences {
	var prefs preferences
	p := r.newPods[0]
	addTerms := func(terms []corev1.WeightedPodAffinityTerm, sign int) {
		for _, w := range terms {
			t := parseTerm(p, w.PodAffinityTerm)
			prefs.podAffinity = append(prefs.podAffinity,
				weightedAffinityTerm{topologyKey: t.topologyKey, pods: t.matchingPods(s), weight: sign * int(w.Weight)})
		}
	}
	addTerms(podAffinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution, 1)
	addTerms(podAntiAffinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution, -1)
	for _, c := range p.Spec.TopologySpreadConstraints {
		if !isRequiredSpread(c) {
			prefs.spread = append(prefs.spread, spreadFrom(c.TopologyKey, parseSpreadTerm(p, c).matchingPods(s)))
		}
	}
	if len(p.Spec.TopologySpreadConstraints) == 0 {
		// By default the scheduler spreads a workload's replicas over nodes and zones.
		replicas := slices.Concat(r.keptPods, r.newPods)
		prefs.spread = []weightedAffinityTerm{spreadFrom(perNodeKey, replicas), spreadFrom(corev1.LabelTopologyZone, replicas)}
	}
	if preferred := nodeAffinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution; len(preferred) > 0 {
		prefs.nodeAffinity, _ = nodeaffinity.NewPreferredSchedulingTerms(preferred)
	}
	return prefs
}

// A batch of more than largeBatch pods, such as the drain of half a large cluster, scores at most maxNodesToScore nodes for each
// pod. kube-scheduler also scores only a part of a large cluster, and never fewer nodes than this.
const (
	largeBatch      = 1000
	maxNodesToScore = 100
)

// nodesToScore returns feasible nodes for a pod, or none if there are none. If it returns only some of them, the next call starts
// where this one stopped, so that all nodes are considered in turn.
func (b *batch) nodesToScore(p *pod) []*node {
	if len(b.movablePods) <= largeBatch || len(p.candidates) <= maxNodesToScore {
		return feasibleNodes(p)
	}
	f := p.rollout.constraints.preFilter()
	nodes := make([]*node, 0, maxNodesToScore)
	for checked := 0; checked < len(p.candidates) && len(nodes) < maxNodesToScore; checked++ {
		n := p.candidates[b.nextStartIndex%len(p.candidates)]
		b.nextStartIndex++
		if f.isFeasible(p, n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// selectNode returns the node that the scheduler would probably choose.
func (prefs preferences) selectNode(p *pod, nodes []*node) *node {
	totals := lists.Map(nodes, func(n *node) float64 { return leastAllocatedScore(p, n) })
	// addScore normalizes a score, so that the worst node gets nothing and the best node gets the weight.
	addScore := func(weight float64, score func(*node) int) {
		raw := lists.Map(nodes, score)
		low, high := slices.Min(raw), slices.Max(raw)
		for i := range raw {
			totals[i] += weight * float64(raw[i]-low) / float64(max(1, high-low))
		}
	}
	if len(prefs.podAffinity) > 0 {
		addScore(preferenceWeight, affinityScore(prefs.podAffinity))
	}
	addScore(preferenceWeight, affinityScore(prefs.spread))
	untolerated := func(t corev1.Taint) bool { return !cluster.Tolerates(p.Spec.Tolerations, t) }
	addScore(taintWeight, func(n *node) int { return -lists.Count(n.Spec.Taints, untolerated) })
	if prefs.nodeAffinity != nil {
		addScore(preferenceWeight, func(n *node) int { return int(prefs.nodeAffinity.Score(n.Node)) })
	}
	return nodes[slices.Index(totals, slices.Max(totals))]
}

// leastAllocatedScore returns the share of the node's CPU and memory that the pod would leave free, from 0 to 1.
func leastAllocatedScore(p *pod, n *node) float64 {
	if n.capacityUnknown() {
		// Without a size, prefer the node with the fewest pods.
		return 1 / float64(1+len(n.pods))
	}
	freeShare := func(resource int) float64 {
		return float64(n.free(resource)-p.requests()[resource]) / float64(max(1, n.allocatable[resource]))
	}
	// The scheduler assumes a small request for a pod that has none, so pods without requests also spread out.
	const penaltyPerPod = 1e-4
	return (freeShare(cpu)+freeShare(memory))/2 - penaltyPerPod*float64(len(n.pods))
}

func affinityScore(terms []weightedAffinityTerm) func(*node) int {
	counts := make([]podsPerDomain, len(terms))
	for i, t := range terms {
		counts[i] = countPerDomain(t.topologyKey, t.pods, nil)
	}
	return func(n *node) (score int) {
		for i, t := range terms {
			score += t.weight * counts[i].inDomainOf(n, t.topologyKey)
		}
		return score
	}
}
