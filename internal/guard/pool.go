package guard

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
)

// protectedPools has the pools that the guard protects.
type protectedPools struct {
	tainted []taintedPool
	// nodes names the nodes of all pools, with or without taints.
	nodes []string
}

// taintedPool is what decides whether a pod could be scheduled on a pool.
type taintedPool struct {
	// taints are those that a pod must all tolerate.
	taints []corev1.Taint
	// values has, for each label of the pool's nodes, every value that it has there. onAll has the keys that no node lacks.
	values map[string][]string
	onAll  []string
}

func protectedPoolsOf(s *cluster.Snapshot, pools []plan.Pool) protectedPools {
	var protected protectedPools
	for _, p := range pools {
		if taints := cluster.Untolerated(p.Taints, nil); len(taints) > 0 {
			protected.tainted = append(protected.tainted, newTaintedPool(s, p, taints))
		}
		protected.nodes = append(protected.nodes, p.Nodes...)
	}
	slices.Sort(protected.nodes)
	return protected
}

func newTaintedPool(s *cluster.Snapshot, p plan.Pool, taints []corev1.Taint) taintedPool {
	var nodes []labels.Set
	for _, name := range slices.Concat(p.Nodes, p.NewNodes) {
		if n := s.Node(name); n != nil {
			nodes = append(nodes, labels.Merge(p.NodeLabels, n.Labels))
		}
	}
	if len(nodes) == 0 {
		nodes = append(nodes, labels.Merge(p.NodeLabels, labels.Set{cluster.WorkerRole: "", corev1.LabelOSStable: "linux"}))
	}
	pool := taintedPool{taints: taints, values: map[string][]string{}}
	for _, node := range nodes {
		for key, value := range node {
			pool.values[key] = lists.AppendUnique(pool.values[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pool.values)) {
		if slices.Sort(pool.values[key]); !slices.ContainsFunc(nodes, func(node labels.Set) bool { return !node.Has(key) }) {
			pool.onAll = append(pool.onAll, key)
		}
	}
	return pool
}

// isSelectedBy reports whether a pod's node selector and required node affinity may match a node of the pool. It looks at each
// label by itself, as selects does in CEL.
func (p taintedPool) isSelectedBy(selector labels.Set, affinity *corev1.Affinity) bool {
	for key, value := range selector {
		if !slices.Contains(p.values[key], value) {
			return false
		}
	}
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return true
	}
	return slices.ContainsFunc(affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms,
		func(term corev1.NodeSelectorTerm) bool {
			return !slices.ContainsFunc(term.MatchExpressions, p.cannotMatch)
		})
}

func (p taintedPool) cannotMatch(e corev1.NodeSelectorRequirement) bool {
	listed := lists.Count(p.values[e.Key], func(value string) bool { return slices.Contains(e.Values, value) })
	switch e.Operator {
	case corev1.NodeSelectorOpIn:
		return listed == 0
	case corev1.NodeSelectorOpNotIn:
		return slices.Contains(p.onAll, e.Key) && listed == len(p.values[e.Key])
	case corev1.NodeSelectorOpDoesNotExist:
		return slices.Contains(p.onAll, e.Key)
	}
	return len(p.values[e.Key]) == 0
}
