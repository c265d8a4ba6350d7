package subscription

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/drain"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// These limits keep the search for removable workers short on a large cluster.
const (
	MaxRemovable      = 10
	maxFailedAttempts = 3
)

// removableWorkers returns workers whose pods all fit on the remaining workers, with enough capacity left to drain one
// more, which an upgrade needs. It tries the least loaded workers first, so the result is safe but may not be the largest.
func removableWorkers(s *cluster.Snapshot) []string {
	candidates := s.NodesWhere(func(n *corev1.Node) bool {
		return isWorker(n) && cluster.NodeReady(n) && !n.Spec.Unschedulable && !cluster.IsWindows(n) &&
			!slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
	})
	minWorkers := 2
	if isARO(s) {
		minWorkers = 3 // ARO's support policy requires three workers.
	}
	limit := min(MaxRemovable, len(candidates)-minWorkers)
	if limit <= 0 {
		return []string{}
	}
	load := map[*corev1.Node]Requests{}
	for _, n := range candidates {
		load[n] = evictableRequests(s, n.Name)
	}
	slices.SortStableFunc(candidates, func(a, b *corev1.Node) int { return load[a].compare(load[b]) })

	exempt := s.NodesWhere(func(n *corev1.Node) bool { return !isWorker(n) && !isSchedulableControlPlane(s, n) })
	// Remove the exempt nodes from the simulation, because moving an application there would make them billable.
	s = s.Without(lists.Map(exempt, func(n *corev1.Node) cluster.Ref { return cluster.RefOf(n) })...)

	// A large cluster can usually spare the largest number of workers that is tried, and one simulation is then enough.
	if all := phrase.Names(candidates[:limit+1]); canDrain(s, all) {
		return all[:limit]
	}
	drained, failures := []string{}, 0
	for _, n := range candidates {
		if len(drained) > limit || failures == maxFailedAttempts {
			break
		}
		if attempt := append(slices.Clone(drained), n.Name); canDrain(s, attempt) {
			drained = attempt
		} else {
			failures++
		}
	}
	return drained[:max(0, len(drained)-1)]
}

// canDrain reports whether the nodes' pods would all be replaced on other nodes.
func canDrain(s *cluster.Snapshot, nodes []string) bool {
	pods := lists.FlatMap(nodes, func(name string) []*corev1.Pod { return drain.Pods(s, name) })
	// Nothing replaces a pod that has no controller.
	if slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return len(pod.OwnerReferences) == 0 }) {
		return false
	}
	sim := forecast.New(s)
	for _, name := range nodes {
		sim.RemoveNode(name)
	}
	return !slices.ContainsFunc(sim.Evict(pods...), func(r forecast.Result) bool { return r.Placed < r.Pods })
}
