package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/lists"
)

// constraints are a pod's required scheduling constraints, resolved to the nodes and pods that they refer to. They stay
// valid while those pods are bound and unbound. preFilter evaluates them for the current bindings.
type constraints struct {
	allowedNodes
	conflicts []conflict
	// exclusiveKeys are the topology keys whose domains can each hold only one replica of the pod.
	exclusiveKeys []string
	affinity      requiredAffinity
	spreads       []spreadConstraint
	// preFilterCost is the number of pods that preFilter visits. A search charges it to its budget.
	preFilterCost int
}

// conflict lists the pods with which a pod may not share a topology domain. Under perNodeKey, the reason is a host
// port. Under any other key, the reason is the required anti-affinity of either pod.
type conflict struct {
	topologyKey string
	pods        []*pod
}

// requiredAffinity lists the pods that match all of a pod's required pod affinity terms.
type requiredAffinity struct {
	topologyKeys []string
	pods         []*pod
	// matchesSelf is set if the pod matches its own terms, which lets the first replica be scheduled anywhere.
	matchesSelf bool
}

// spreadConstraint is a DoNotSchedule topology spread constraint.
type spreadConstraint struct {
	topologyKey         string
	maxSkew, minDomains int
	// selfMatch is 1 if the pod matches the constraint's selector, and otherwise 0.
	selfMatch int
	pods      []*pod
	// eligibleNodes says, by node id, whether the pods on a node count toward the skew.
	eligibleNodes []bool
	// domains are the domains of the eligible nodes.
	domains sets.Set[string]
}

func newConstraints(s *clusterState, p *pod, allowed allowedNodes) *constraints {
	c := &constraints{allowedNodes: allowed, conflicts: findConflicts(s, p), affinity: resolveAffinity(s, p)}
	for _, conflict := range c.conflicts {
		if slices.Contains(conflict.pods, p) {
			c.exclusiveKeys = append(c.exclusiveKeys, conflict.topologyKey)
		}
	}
	for _, spread := range lists.Filter(p.Spec.TopologySpreadConstraints, isRequiredSpread) {
		c.spreads = append(c.spreads, resolveSpread(s, p, spread, c.selectedNodes))
	}
	c.preFilterCost = len(c.relatedPods())
	return c
}

// findConflicts returns one conflict for each topology key. A conflict comes from a host port, from the pod's anti-affinity
// to other pods, or from another pod's anti-affinity to this pod.
func findConflicts(s *clusterState, p *pod) []conflict {
	var conflicts []conflict
	listed := map[string]sets.Set[*pod]{}
	add := func(key string, pods ...*pod) {
		i := slices.IndexFunc(conflicts, func(c conflict) bool { return c.topologyKey == key })
		if i < 0 {
			i = len(conflicts)
			conflicts = append(conflicts, conflict{topologyKey: key})
			listed[key] = sets.New[*pod]()
		}
		for _, other := range pods {
			if !other.deleted && !listed[key].Has(other) {
				listed[key].Insert(other)
				conflicts[i].pods = append(conflicts[i].pods, other)
			}
		}
	}
	if len(p.hostPorts) > 0 {
		add(perNodeKey, lists.Filter(s.podsWithHostPorts, func(other *pod) bool { return p.conflictingPort(other) != 0 })...)
	}
	for _, t := range p.requiredAntiAffinity() {
		add(t.topologyKey, t.matchingPods(s)...)
	}
	for _, other := range slices.Concat(s.podsWithAntiAffinity[p.Namespace], s.podsWithAntiAffinity[corev1.NamespaceAll]) {
		for _, t := range other.requiredAntiAffinity() {
			if !other.deleted && t.matches(s, p) {
				add(t.topologyKey, other)
			}
		}
	}
	return conflicts
}

func resolveAffinity(s *clusterState, p *pod) requiredAffinity {
	var affinity requiredAffinity
	for i, term := range podAffinity(p.Pod).RequiredDuringSchedulingIgnoredDuringExecution {
		t := parseTerm(p, term)
		if i == 0 {
			affinity.pods = t.matchingPods(s)
		}
		affinity.pods = lists.Filter(affinity.pods, func(other *pod) bool { return t.matches(s, other) })
		affinity.topologyKeys = lists.AppendUnique(affinity.topologyKeys, t.topologyKey)
	}
	affinity.matchesSelf = slices.Contains(affinity.pods, p)
	return affinity
}

func isRequiredSpread(c corev1.TopologySpreadConstraint) bool {
	return c.WhenUnsatisfiable != corev1.ScheduleAnyway
}

func resolveSpread(s *clusterState, p *pod, c corev1.TopologySpreadConstraint, selectedNodes []*node) spreadConstraint {
	spread := spreadConstraint{
		topologyKey: c.TopologyKey, maxSkew: int(c.MaxSkew), minDomains: int(ptr.Deref(c.MinDomains, 1)),
		eligibleNodes: make([]bool, s.nextNodeID), domains: sets.New[string](),
	}
	t := parseSpreadTerm(p, c)
	if t.matches(s, p) {
		spread.selfMatch = 1
	}
	// The scheduler counts no pods for an empty selector.
	if !t.selector.Empty() {
		spread.pods = t.matchingPods(s)
	}
	nodes := selectedNodes
	if ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyIgnore {
		nodes = s.nodes
	}
	honorTaints := ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
	for _, n := range nodes {
		// The scheduler counts a node only if it has the topology keys of all the required constraints.
		lacksKey := slices.ContainsFunc(p.Spec.TopologySpreadConstraints, func(other corev1.TopologySpreadConstraint) bool {
			return isRequiredSpread(other) && !n.hasTopologyKey(other.TopologyKey)
		})
		if !lacksKey && (!honorTaints || len(n.untolerated(p)) == 0) {
			spread.eligibleNodes[n.id] = true
			spread.domains.Insert(n.Labels[c.TopologyKey])
		}
	}
	return spread
}

// relatedPods returns the pods whose nodes affect the constraints.
func (c *constraints) relatedPods() []*pod {
	pods := slices.Clone(c.affinity.pods)
	for _, conflict := range c.conflicts {
		pods = append(pods, conflict.pods...)
	}
	for _, spread := range c.spreads {
		pods = append(pods, spread.pods...)
	}
	return pods
}
