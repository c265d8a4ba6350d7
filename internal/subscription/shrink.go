package subscription

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// These keep the search short on a large cluster.
const (
	mostRemovable = 10
	mostFailures  = 3
)

// removableWorkers returns workers whose pods all fit on the others, with room left to drain one more, as an upgrade
// must. It tries the emptiest first, so the answer is safe but may not be the largest.
func removableWorkers(s *cluster.Snapshot) []string {
	candidates := s.NodesWhere(func(n *corev1.Node) bool {
		return isWorker(n) && cluster.NodeReady(n) && !n.Spec.Unschedulable && !cluster.IsWindows(n) &&
			!slices.ContainsFunc(n.Spec.Taints, cluster.IsBlockingTaint)
	})
	fewest := 2
	if isARO(s) {
		fewest = 3 // Its support policy requires them.
	}
	most := min(mostRemovable, len(candidates)-fewest)
	if most <= 0 {
		return []string{}
	}
	load := map[*corev1.Node]Room{}
	for _, n := range candidates {
		load[n] = requested(s, n.Name)
	}
	slices.SortStableFunc(candidates, func(a, b *corev1.Node) int { return load[a].compare(load[b]) })

	var closed []cluster.Ref
	for _, n := range s.NodesWhere(func(n *corev1.Node) bool { return !isWorker(n) && !schedulable(s, n) }) {
		closed = append(closed, cluster.RefOf(n))
	}
	// Whatever a pod tolerates, it must not count on an exempt node for room.
	s = s.Without(closed...)

	// A large cluster usually has room for them all, which one forecast can show.
	if all := phrase.Names(candidates[:most+1]); canEmpty(s, all) {
		return all[:most]
	}
	emptied, failures := []string{}, 0
	for _, n := range candidates {
		if len(emptied) > most || failures == mostFailures {
			break
		}
		if attempt := append(slices.Clone(emptied), n.Name); canEmpty(s, attempt) {
			emptied = attempt
		} else {
			failures++
		}
	}
	return emptied[:max(0, len(emptied)-1)]
}

// canEmpty reports whether the nodes' pods would all be replaced on other nodes.
func canEmpty(s *cluster.Snapshot, nodes []string) bool {
	var pods []*corev1.Pod
	for _, name := range nodes {
		pods = append(pods, movable(s, name)...)
	}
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
