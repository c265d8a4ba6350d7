package removable

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
)

// search uses the forecast to find a set of workers whose pods are all certain to be scheduled elsewhere.
type search struct {
	snapshot *cluster.Snapshot
	capacity *capacity
	// required are the workers that the result must include. They come first in every list of chosen workers.
	required []*corev1.Node
}

// shrink drops workers from the chosen ones until the rest can be removed. It returns false if not even the required workers can.
func (s search) shrink(chosen []*corev1.Node) (_ []*corev1.Node, ok bool) {
	// Each round takes a forecast, so the share that is dropped doubles: a large cluster then needs few rounds.
	const firstShare, maxDoublings = 32, 8
	for round := 0; len(chosen) > 0; round++ {
		toKeep, safe := s.checkRemoval(chosen)
		if safe {
			break
		}
		if len(chosen) == len(s.required) {
			return nil, false
		}
		dropAtLeast := max(1, len(chosen)<<min(round, maxDoublings)/firstShare)
		limit := len(chosen) - dropAtLeast
		chosen = slices.DeleteFunc(chosen, func(n *corev1.Node) bool { return toKeep.Has(n) && !slices.Contains(s.required, n) })
		chosen = chosen[:max(len(s.required), min(len(chosen), limit))]
	}
	return chosen, true
}

// growBudget limits grow. Each forecast costs as many units as the cluster has pods.
const growBudget = 20_000

// grow adds the candidates that can be removed as well, one at a time, because shrink may have dropped more than it had to.
func (s search) grow(chosen, candidates []*corev1.Node) []*corev1.Node {
	budget := growBudget
	for _, n := range candidates {
		withCandidate := append(slices.Clone(chosen), n)
		if slices.Contains(chosen, n) || !s.capacity.allows(withCandidate) {
			continue
		}
		budget -= len(s.snapshot.Pods())
		if budget < 0 {
			break
		}
		if _, safe := s.checkRemoval(withCandidate); safe {
			chosen = withCandidate
		}
	}
	return chosen
}

// checkRemoval forecasts the drain of the workers, and then that of one more. If a pod might stay Pending, it returns the workers
// whose removal is the likely cause.
func (s search) checkRemoval(workers []*corev1.Node) (toKeep sets.Set[*corev1.Node], safe bool) {
	toKeep = sets.New[*corev1.Node]()
	// The workers are ordered by how easily they can be spared, so the last one that matches is kept.
	keepLast := func(matches func(*corev1.Node) bool) {
		for _, n := range slices.Backward(workers) {
			if matches(n) {
				toKeep.Insert(n)
				return
			}
		}
	}
	sim := forecast.New(s.snapshot)
	if failed := drainAll(sim, s.snapshot, workers); len(failed) > 0 {
		for workload := range failed {
			hosts := lists.Map(s.snapshot.PodsOf(workload), func(pod *corev1.Pod) string { return pod.Spec.NodeName })
			keepLast(func(n *corev1.Node) bool { return slices.Contains(hosts, n.Name) })
		}
		return toKeep, false
	}

	// An upgrade drains each of the remaining workers.
	after := sim.Snapshot().Without(lists.Map(workers, func(n *corev1.Node) cluster.Ref { return cluster.RefOf(n) })...)
	for _, next := range s.hardestToDrain(after) {
		if !s.canDrainNext(workers, after, next) {
			keepLast(func(n *corev1.Node) bool { return cluster.Zone(n) == cluster.Zone(next) })
			return toKeep, false
		}
	}
	return nil, true
}

// maxPodsForJointDrain is the size of cluster up to which canDrainNext also forecasts all the drains at once.
const maxPodsForJointDrain = 1000

// canDrainNext reports whether the removal leaves the drain of another worker no worse than it is today. after is the predicted
// cluster without the removed workers.
func (s search) canDrainNext(removed []*corev1.Node, after *cluster.Snapshot, next *corev1.Node) bool {
	failed := drainAll(forecast.New(after), after, []*corev1.Node{next})
	if len(s.snapshot.Pods()) <= maxPodsForJointDrain {
		// The scheduler may not place the pods of the removed workers as predicted. A joint drain covers each of its choices.
		maps.Copy(failed, drainAll(forecast.New(s.snapshot), s.snapshot, append(slices.Clone(removed), next)))
	}
	if len(failed) == 0 {
		return true
	}
	failedToday := drainAll(forecast.New(s.snapshot), s.snapshot, []*corev1.Node{next})
	zoneShrinks := slices.ContainsFunc(removed, func(n *corev1.Node) bool { return cluster.Zone(n) == cluster.Zone(next) })
	for workload := range failed {
		// A drain that is only uncertain today would be more likely to fail in a smaller zone.
		r, failsToday := failedToday[workload]
		onlyUncertainToday := r.Placed == r.Pods
		if !failsToday || onlyUncertainToday && zoneShrinks {
			return false
		}
	}
	return true
}

// maxGroupToDrainEach is the size up to which the drain of each worker with the same labels is forecast. In a larger group,
// anti-affinity still leaves a pod another node, so only the drain of the fullest worker is forecast.
const maxGroupToDrainEach = 6

// hardestToDrain returns the remaining workers whose drains must be forecast.
func (s search) hardestToDrain(after *cluster.Snapshot) (nodes []*corev1.Node) {
	remaining := lists.Filter(s.capacity.workers, func(n *corev1.Node) bool { return after.Node(n.Name) != nil })
	for _, group := range lists.GroupBy(remaining, sharedLabels) {
		if len(group) <= maxGroupToDrainEach {
			nodes = append(nodes, group...)
			continue
		}
		loads := lists.Map(group, func(n *corev1.Node) load { return loadOf(after, n) })
		nodes = append(nodes, group[slices.Index(loads, slices.MaxFunc(loads, compareLoad))])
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
