// Package removable finds the workers that a cluster can do without. It does no I/O, and oc-infra never removes a worker.
//
// The search has three parts. Workers that cannot be drained safely are ruled out (obstacle.go). As many of the others are
// chosen as the remaining CPU and memory allow (capacity.go). Their drain is then forecast, and workers are dropped from the
// choice until every pod is certain to be scheduled (search.go). The result is safe, but a better search might find more.
package removable

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// Result is the outcome of a search.
type Result struct {
	// Workers can be removed together. The list is sorted, and is never nil.
	Workers []string
	// Kept has the workers that were ruled out, whatever the capacity of the others.
	Kept []Kept
	// Unknown says why there was no search, or is "".
	Unknown string
}

// Kept is a worker that cannot be removed. Reason is a clause.
type Kept struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// Find returns the workers that can be removed. The result either includes all the required workers, or is empty.
func Find(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, required ...string) Result {
	r := Result{Workers: []string{}}
	for _, kind := range []cluster.Kind{cluster.Nodes, cluster.Pods, cluster.PodDisruptionBudgets, cluster.PersistentVolumes} {
		r.Unknown = cmp.Or(r.Unknown, s.WhyIncomplete(kind, ""))
	}
	if r.Unknown != "" {
		return r
	}
	obstacles := newObstacles(s, exempt)
	capacity := newCapacity(s)
	var candidates []*corev1.Node
	outOfService := s.NodesWhere(func(n *corev1.Node) bool {
		return subscription.IsWorker(n) && !cluster.IsWindows(n) && !takesApplications(n)
	})
	for _, n := range append(capacity.removalOrder(), outOfService...) {
		if reason := obstacles.whyKeep(n); reason != "" {
			r.Kept = append(r.Kept, Kept{n.Name, reason})
		} else if !slices.Contains(required, n.Name) {
			candidates = append(candidates, n)
		}
	}
	slices.SortFunc(r.Kept, func(a, b Kept) int { return cmp.Compare(a.Node, b.Node) })

	requiredNodes := lists.Filter(capacity.workers, func(n *corev1.Node) bool { return slices.Contains(required, n.Name) })
	search := search{snapshot: s, capacity: capacity, required: requiredNodes}
	chosen, ok := search.shrink(capacity.choose(requiredNodes, candidates))
	if !ok {
		return r
	}
	r.Workers = append(r.Workers, phrase.Names(search.grow(chosen, candidates))...)
	slices.Sort(r.Workers)
	return r
}

// Cordoned returns a copy of a node that takes no new pods.
func Cordoned(n *corev1.Node) *corev1.Node {
	cordoned := *n
	cordoned.Spec.Unschedulable = true
	return &cordoned
}

// takesApplications reports whether a node is a worker to which the scheduler may send any pod.
func takesApplications(n *corev1.Node) bool {
	return subscription.IsWorker(n) && cluster.NodeReady(n) && !n.Spec.Unschedulable && !cluster.IsWindows(n) &&
		!slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
}
