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

// preferences are a pod's soft scheduling constraints. They only choose the node that a Result shows. No verdict
// depends on them, because the scheduler also scores the images that a node has pulled, which a Snapshot lacks.
type preferences struct {
	podAffinity, spread []weightedAffinityTerm
	// nodeAffinity is nil if the pod has no such terms, or if they are malformed.
	nodeAffinity *nodeaffinity.PreferredSchedulingTerms
}

// weightedAffinityTerm favors the topology domains of some pods or, with a negative weight, penalizes those domains.
type weightedAffinityTerm struct {
	topologyKey string
	pods        []*pod
	weight      int
}

func newPreferences(s *clusterState, r *rollout) preferences {
	var prefs preferences
	p := r.newPods[0]
	addTerms := func(terms []corev1.WeightedPodAffinityTerm, sign int) {
		for _, w := range terms {
			t := parseTerm(p, w.PodAffinityTerm)
			prefs.podAffinity = append(prefs.podAffinity, weightedAffinityTerm{t.topologyKey, t.matchingPods(s), sign * int(w.Weight)})
		}
	}
	addTerms(podAffinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution, 1)
	addTerms(podAntiAffinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution, -1)
	for _, c := range p.Spec.TopologySpreadConstraints {
		if !isRequiredSpread(c) {
			prefs.spread = append(prefs.spread, weightedAffinityTerm{c.TopologyKey, parseSpreadTerm(p, c).matchingPods(s), -1})
		}
	}
	if len(p.Spec.TopologySpreadConstraints) == 0 {
		// By default the scheduler spreads a workload's replicas over nodes and zones.
		replicas := slices.Concat(r.keptPods, r.newPods)
		prefs.spread = []weightedAffinityTerm{{perNodeKey, replicas, -1}, {corev1.LabelTopologyZone, replicas, -1}}
	}
	if preferred := nodeAffinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution; len(preferred) > 0 {
		prefs.nodeAffinity, _ = nodeaffinity.NewPreferredSchedulingTerms(preferred)
	}
	return prefs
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
	addScore(preferenceWeight, affinityScore(prefs.podAffinity))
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
		return 1 / float64(1+len(n.pods))
	}
	freeShare := func(r int) float64 { return float64(n.free(r)-p.requests()[r]) / float64(max(1, n.allocatable[r])) }
	// The scheduler assumes a small request for a pod that has none, so that such pods also spread out.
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
