// Package removable finds the workers that a cluster can do without. It does no I/O, and oc-infra never removes a worker.
//
// The search has three parts. Workers that cannot be drained safely are ruled out (obstacle.go). As many of the others are
// chosen as the remaining CPU and memory allow (capacity.go). The forecast then drains them, and workers are put back until
// every pod is certain to be scheduled. The result is safe, but a better search might find more.
package removable

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/forecast"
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

// retryBudget limits the second pass, which tries single workers again. Each try costs as many units as the cluster has pods.
const retryBudget = 20_000

// Find returns the workers that can be removed. If given names workers, the result is empty or includes them.
func Find(s *cluster.Snapshot, exempt []v1alpha1.ExemptWorkload, given ...string) Result {
	r := Result{Workers: []string{}}
	for _, kind := range []cluster.Kind{cluster.Nodes, cluster.Pods, cluster.PodDisruptionBudgets, cluster.PersistentVolumes} {
		r.Unknown = cmp.Or(r.Unknown, s.WhyIncomplete(kind, ""))
	}
	if r.Unknown != "" {
		return r
	}
	obstacles, space := newObstacles(s, exempt), newCapacity(s)
	var candidates []*corev1.Node
	outOfService := s.NodesWhere(func(n *corev1.Node) bool {
		return subscription.IsWorker(n) && !cluster.IsWindows(n) && !takesApplications(n)
	})
	for _, n := range append(space.leastLoadedFirst(), outOfService...) {
		if reason := obstacles.of(n); reason != "" {
			r.Kept = append(r.Kept, Kept{n.Name, reason})
		} else if !slices.Contains(given, n.Name) {
			candidates = append(candidates, n)
		}
	}
	slices.SortFunc(r.Kept, func(a, b Kept) int { return cmp.Compare(a.Node, b.Node) })

	search := search{s: s, space: space, given: lists.Filter(space.workers, func(n *corev1.Node) bool { return slices.Contains(given, n.Name) })}
	chosen, ok := search.shrink(space.choose(search.given, candidates))
	if !ok {
		return r
	}
	budget := retryBudget
	for _, n := range candidates {
		if more := append(slices.Clone(chosen), n); !slices.Contains(chosen, n) && space.allows(more) {
			if budget -= len(s.Pods()); budget < 0 {
				break
			} else if _, safe := search.try(more); safe {
				chosen = more
			}
		}
	}
	r.Workers = append(r.Workers, phrase.Names(chosen)...)
	slices.Sort(r.Workers)
	return r
}

type search struct {
	s     *cluster.Snapshot
	space *capacity
	given []*corev1.Node
}

// shrink puts workers back until the rest can be drained. It puts back more in each round, so that a large cluster needs few.
func (x search) shrink(chosen []*corev1.Node) (_ []*corev1.Node, ok bool) {
	for round := 0; len(chosen) > 0; round++ {
		needed, safe := x.try(chosen)
		if safe {
			break
		} else if len(chosen) == len(x.given) {
			return nil, false
		}
		most := len(chosen) - max(1, len(chosen)<<min(round, 8)/32)
		chosen = slices.DeleteFunc(chosen, func(n *corev1.Node) bool { return needed.Has(n) && !slices.Contains(x.given, n) })
		chosen = chosen[:max(len(x.given), min(len(chosen), most))]
	}
	return chosen, true
}

// try drains the workers, and then one more. If that is not safe, it returns the workers that are likely to be needed.
func (x search) try(workers []*corev1.Node) (needed sets.Set[*corev1.Node], safe bool) {
	needed = sets.New[*corev1.Node]()
	lastWhere := func(test func(*corev1.Node) bool) {
		for _, n := range slices.Backward(workers) {
			if test(n) {
				needed.Insert(n)
				return
			}
		}
	}
	sim := forecast.New(x.s)
	if failed := drainAll(sim, x.s, workers); len(failed) > 0 {
		for owner := range failed {
			hosts := lists.Map(x.s.PodsOf(owner), func(pod *corev1.Pod) string { return pod.Spec.NodeName })
			lastWhere(func(n *corev1.Node) bool { return slices.Contains(hosts, n.Name) })
		}
		return needed, false
	}

	// An upgrade drains each of the remaining workers.
	after := sim.Snapshot().Without(lists.Map(workers, func(n *corev1.Node) cluster.Ref { return cluster.RefOf(n) })...)
	for _, next := range x.hardestToDrain(after) {
		if !x.canDrainNext(workers, after, next) {
			lastWhere(func(n *corev1.Node) bool { return cluster.Zone(n) == cluster.Zone(next) })
			return needed, false
		}
	}
	return nil, true
}

// smallCluster is the number of pods up to which the removed workers are drained again with each next one.
const smallCluster = 1000

// canDrainNext reports whether one more worker can be drained as well as it can today. after is the predicted cluster.
func (x search) canDrainNext(removed []*corev1.Node, after *cluster.Snapshot, next *corev1.Node) bool {
	failed := drainAll(forecast.New(after), after, []*corev1.Node{next})
	if len(x.s.Pods()) <= smallCluster {
		// The scheduler may not place the first pods as predicted. Draining all at once covers each of its choices.
		maps.Copy(failed, drainAll(forecast.New(x.s), x.s, append(slices.Clone(removed), next)))
	}
	if len(failed) == 0 {
		return true
	}
	today := drainAll(forecast.New(x.s), x.s, []*corev1.Node{next})
	zoneShrinks := slices.ContainsFunc(removed, func(n *corev1.Node) bool { return cluster.Zone(n) == cluster.Zone(next) })
	for workload := range failed {
		// A drain that is only uncertain today would be more likely to fail in a smaller zone.
		if r, failsToday := today[workload]; !failsToday || r.Placed == r.Pods && zoneShrinks {
			return false
		}
	}
	return true
}

// smallGroup is the size up to which a group of like workers is drained one by one. In a larger group, anti-affinity leaves a pod
// another node, so the fullest worker stands for the others.
const smallGroup = 6

// hardestToDrain returns the workers that stand for all the remaining ones.
func (x search) hardestToDrain(after *cluster.Snapshot) (nodes []*corev1.Node) {
	remaining := lists.Filter(x.space.workers, func(n *corev1.Node) bool { return after.Node(n.Name) != nil })
	for _, group := range lists.GroupBy(remaining, sharedLabels) {
		if len(group) > smallGroup {
			group = []*corev1.Node{slices.MaxFunc(group, func(a, b *corev1.Node) int { return compareLoad(loadOf(after, a), loadOf(after, b)) })}
		}
		nodes = append(nodes, group...)
	}
	return nodes
}

// sharedLabels returns a node's labels without those that name the node itself.
func sharedLabels(n *corev1.Node) string {
	shared := labels.Set{}
	for key, value := range n.Labels {
		if value != n.Name && value != n.Labels[corev1.LabelHostname] {
			shared[key] = value
		}
	}
	return shared.String()
}

// drainAll cordons and drains nodes, and returns the workloads whose pods are not certain to be scheduled. The nodes stay in the
// simulation, because a cordoned node still counts in a topology spread constraint.
func drainAll(sim *forecast.Simulation, s *cluster.Snapshot, nodes []*corev1.Node) map[cluster.Ref]forecast.Result {
	sim.Update(lists.Map(nodes, func(n *corev1.Node) cluster.Object { return Cordoned(n) })...)
	failed := map[cluster.Ref]forecast.Result{}
	for _, r := range sim.Evict(lists.FlatMap(nodes, func(n *corev1.Node) []*corev1.Pod { return drain.Pods(s, n.Name) })...) {
		if !r.Fits() {
			failed[r.Workload] = r
		}
	}
	return failed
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
