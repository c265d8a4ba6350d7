package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// The scheduler's default weights for its scores, relative to that for free room.
const (
	taintWeight      = 3
	preferenceWeight = 2
)

// leaning draws a pod to the domains of other pods or, with a negative weight, away from them.
type leaning struct {
	key    string
	pods   []*pod
	weight int
}

// taste is a pod's preferences. They only pick the node to show. No verdict rests on them, since the scheduler also
// scores the images that a node has pulled, which a Snapshot lacks.
type taste struct {
	affinity, spread []leaning
	// nodes may be nil.
	nodes *nodeaffinity.PreferredSchedulingTerms
}

func (sim *Simulation) tasteOf(j *job) taste {
	var t taste
	p := j.fresh[0]
	prefer := func(terms []corev1.WeightedPodAffinityTerm, sign int) {
		for _, w := range terms {
			t.affinity = append(t.affinity, leaning{w.PodAffinityTerm.TopologyKey, sim.matching(newTerm(p.Pod, w.PodAffinityTerm)), sign * int(w.Weight)})
		}
	}
	prefer(affinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution, 1)
	prefer(antiAffinity(p.Pod).PreferredDuringSchedulingIgnoredDuringExecution, -1)
	for _, c := range p.Spec.TopologySpreadConstraints {
		if c.WhenUnsatisfiable == corev1.ScheduleAnyway {
			t.spread = append(t.spread, leaning{c.TopologyKey, sim.matching(spreadTerm(p.Pod, c)), -1})
		}
	}
	if len(p.Spec.TopologySpreadConstraints) == 0 {
		replicas := slices.Concat(j.kept, j.fresh)
		t.spread = []leaning{{sameNode, replicas, -1}, {corev1.LabelTopologyZone, replicas, -1}}
	}
	if a := p.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		// Malformed terms leave no preference.
		t.nodes, _ = nodeaffinity.NewPreferredSchedulingTerms(a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return t
}

// pick returns the node that the scheduler would tend to choose.
func (t taste) pick(p *pod, nodes []*node) *node {
	scores := make([]float64, len(nodes))
	for i, n := range nodes {
		scores[i] = freeShare(p, n)
	}
	rank(scores, nodes, preferenceWeight, pull(t.affinity))
	rank(scores, nodes, preferenceWeight, pull(t.spread))
	rank(scores, nodes, taintWeight, func(n *node) int {
		return -count(n.Spec.Taints, func(taint corev1.Taint) bool { return !cluster.Tolerates(p.Spec.Tolerations, taint) })
	})
	if t.nodes != nil {
		rank(scores, nodes, preferenceWeight, func(n *node) int { return int(t.nodes.Score(n.Node)) })
	}
	return nodes[slices.Index(scores, slices.Max(scores))]
}

// freeShare returns how much of the node's CPU and memory the pod would leave free, from 0 to 1.
func freeShare(p *pod, n *node) float64 {
	if n.unmeasured() {
		return 1 / float64(1+len(n.pods))
	}
	share := func(r int) float64 { return float64(n.free(r)-p.requests()[r]) / float64(max(1, n.allocatable[r])) }
	// The scheduler charges a little for a pod without requests, so that those too spread out.
	const perPod = 1e-4
	return (share(cpu)+share(memory))/2 - perPod*float64(len(n.pods))
}

func pull(leanings []leaning) func(*node) int {
	counts := make([]census, len(leanings))
	for i, l := range leanings {
		counts[i] = takeCensus(l.key, l.pods, nil)
	}
	return func(n *node) int {
		sum := 0
		for i, l := range leanings {
			sum += l.weight * counts[i].around(n, l.key)
		}
		return sum
	}
}

// rank adds a score, scaled so that the worst node gets nothing and the best gets the weight.
func rank(scores []float64, nodes []*node, weight float64, score func(*node) int) {
	raw := make([]int, len(nodes))
	for i, n := range nodes {
		raw[i] = score(n)
	}
	low, high := slices.Min(raw), slices.Max(raw)
	for i := range raw {
		scores[i] += weight * float64(raw[i]-low) / float64(max(1, high-low))
	}
}
