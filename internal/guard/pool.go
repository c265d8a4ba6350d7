package guard

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/audit"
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

// taintedPool holds the taints and node labels that decide whether a pod could be scheduled on a pool.
type taintedPool struct {
	// taints keep a pod off the pool unless it tolerates all of them.
	taints []corev1.Taint
	// labelValues maps each label key of the pool's nodes to the sorted values that the key has on those nodes.
	labelValues map[string][]string
	// keysOnAllNodes are the sorted label keys that every node of the pool has.
	keysOnAllNodes []string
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
	var nodeLabels []labels.Set
	for _, name := range slices.Concat(p.Nodes, p.NewNodes) {
		if n := s.Node(name); n != nil {
			nodeLabels = append(nodeLabels, labels.Merge(p.NodeLabels, n.Labels))
		}
	}
	if len(nodeLabels) == 0 {
		// The pool has no nodes yet, so assume the labels that every new worker has.
		nodeLabels = append(nodeLabels, labels.Merge(p.NodeLabels, labels.Set{cluster.WorkerRole: "", corev1.LabelOSStable: "linux"}))
	}
	pool := taintedPool{taints: taints, labelValues: map[string][]string{}}
	for _, set := range nodeLabels {
		for key, value := range set {
			pool.labelValues[key] = lists.AppendUnique(pool.labelValues[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pool.labelValues)) {
		slices.Sort(pool.labelValues[key])
		lacksKey := func(set labels.Set) bool { return !set.Has(key) }
		if !slices.ContainsFunc(nodeLabels, lacksKey) {
			pool.keysOnAllNodes = append(pool.keysOnAllNodes, key)
		}
	}
	return pool
}

// isSelectedBy reports whether a pod's node selector and required node affinity may match a node of the pool. It checks each
// label separately, so the matching labels need not be on the same node. celSelectsPool must decide in the same way.
func (p taintedPool) isSelectedBy(selector labels.Set, affinity *corev1.Affinity) bool {
	for key, value := range selector {
		if !slices.Contains(p.labelValues[key], value) {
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

// cannotMatch reports whether no node of the pool meets the requirement. It treats Gt and Lt like Exists.
func (p taintedPool) cannotMatch(e corev1.NodeSelectorRequirement) bool {
	listed := lists.Count(p.labelValues[e.Key], func(value string) bool { return slices.Contains(e.Values, value) })
	switch e.Operator {
	case corev1.NodeSelectorOpIn:
		return listed == 0
	case corev1.NodeSelectorOpNotIn:
		return slices.Contains(p.keysOnAllNodes, e.Key) && listed == len(p.labelValues[e.Key])
	case corev1.NodeSelectorOpDoesNotExist:
		return slices.Contains(p.keysOnAllNodes, e.Key)
	}
	return len(p.labelValues[e.Key]) == 0
}

// isToleratedBy reports whether a pod tolerates all the taints of at least one pool.
func (p protectedPools) isToleratedBy(s *cluster.Snapshot, namespace string, spec *corev1.PodSpec) bool {
	constraints := audit.NodeConstraintsOf(s, namespace, spec)
	return slices.ContainsFunc(p.tainted, func(pool taintedPool) bool { return pool.isToleratedBy(constraints) })
}

func (p taintedPool) isToleratedBy(constraints audit.NodeConstraints) bool {
	return len(constraints.Untolerated(&corev1.Node{Spec: corev1.NodeSpec{Taints: p.taints}})) == 0
}
