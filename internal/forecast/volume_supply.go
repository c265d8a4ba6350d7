package forecast

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/lists"
)

// volumeDemand records that some new pods of one workload each need an unclaimed PersistentVolume. The simulation does not
// bind claims to volumes. It checks instead that every workload gets enough volumes, whichever workload is scheduled first.
type volumeDemand struct {
	rollout *rollout
	// claim is the name of the claim or of its template.
	claim string
	pods  []*pod
	// volumes are the volumes that the claim can bind. They are sorted by size, because the scheduler picks the smallest.
	volumes []*corev1.PersistentVolume
}

// addVolumeDemand records that a pod needs one of the volumes. It replaces the demand of an earlier rollout of the workload.
func (s *clusterState) addVolumeDemand(p *pod, claim string, volumes []*corev1.PersistentVolume) {
	s.volumeDemands = slices.DeleteFunc(s.volumeDemands, func(d *volumeDemand) bool {
		return d.rollout != p.rollout && d.rollout.workload == p.rollout.workload
	})
	claim = strings.TrimSuffix(claim, "-"+p.Name)
	d, found := lists.Find(s.volumeDemands, func(d *volumeDemand) bool { return d.rollout == p.rollout && d.claim == claim })
	if !found {
		d = &volumeDemand{rollout: p.rollout, claim: claim, volumes: slices.SortedStableFunc(slices.Values(volumes), compareCapacity)}
		s.volumeDemands = append(s.volumeDemands, d)
	}
	d.pods = lists.AppendUnique(d.pods, p)
}

func compareCapacity(a, b *corev1.PersistentVolume) int {
	return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
}

// checkVolumeSupply marks a rollout as uncertain if its claims compete with other claims for unclaimed volumes, and any of
// the competing claims could end up without a volume.
func (s *clusterState) checkVolumeSupply(r *rollout) {
	for _, d := range lists.Filter(s.volumeDemands, func(d *volumeDemand) bool { return d.rollout == r }) {
		competing := lists.Filter(s.volumeDemands, func(other *volumeDemand) bool {
			return slices.ContainsFunc(other.volumes, func(pv *corev1.PersistentVolume) bool { return slices.Contains(d.volumes, pv) })
		})
		for i, last := range competing {
			earlier := slices.Concat(competing[:i], competing[i+1:])
			if len(earlier) > 0 && !last.isMetAfter(earlier) {
				r.markUncertain("several claims compete for the same unclaimed PersistentVolumes, and the nodes may have too few")
			}
		}
	}
}

// isMetAfter reports whether each of d's pods still finds a node with a volume, if the pods of the earlier demands are
// scheduled first and go to the worst possible nodes.
func (d *volumeDemand) isMetAfter(earlier []*volumeDemand) bool {
	earlierPods := len(lists.FlatMap(earlier, func(other *volumeDemand) []*pod { return other.pods }))
	if slices.ContainsFunc(d.volumes, isSharedVolume) {
		return len(d.volumes) >= len(d.pods)+earlierPods
	}
	nodes := d.usableNodes()
	// podsToExhaust has an entry for each node on which the earlier pods could take all of d's volumes. The entry is the
	// number of pods that this takes, one for each volume.
	var podsToExhaust []int
	for _, n := range nodes {
		if len(d.freeVolumesOn(n, volumesTakenOn(n, earlier))) == 0 {
			podsToExhaust = append(podsToExhaust, len(d.freeVolumesOn(n, nil)))
		}
	}
	// The earlier pods exhaust the most nodes if they start with the nodes that have the fewest volumes.
	slices.Sort(podsToExhaust)
	nodesWithVolume := len(nodes)
	for _, pods := range podsToExhaust {
		earlierPods -= pods
		if earlierPods >= 0 {
			nodesWithVolume--
		}
	}
	return nodesWithVolume >= len(d.pods)
}

// onePodPerNode reports whether anti-affinity or a host port keeps the workload's replicas on different nodes.
func (d *volumeDemand) onePodPerNode() bool { return len(d.rollout.constraints.exclusiveKeys) > 0 }

// usableNodes returns the candidate nodes of d's pods. If replicas cannot share a node, it omits each node that is the only
// candidate of a replica that already has its volume.
func (d *volumeDemand) usableNodes() []*node {
	neededByOtherReplica := func(n *node) bool {
		return slices.ContainsFunc(d.rollout.newPods, func(p *pod) bool {
			return !slices.Contains(d.pods, p) && slices.Equal(p.candidates, []*node{n})
		})
	}
	return lists.Filter(d.pods[0].candidates, func(n *node) bool { return !d.onePodPerNode() || !neededByOtherReplica(n) })
}

// volumesTakenOn returns the volumes that the demands take on a node if as many of their pods as possible run there.
func volumesTakenOn(n *node, demands []*volumeDemand) (taken []*corev1.PersistentVolume) {
	for _, d := range demands {
		if !slices.Contains(d.usableNodes(), n) {
			continue
		}
		pods := len(d.pods)
		if d.onePodPerNode() {
			pods = 1
		}
		free := d.freeVolumesOn(n, taken)
		taken = append(taken, free[:min(pods, len(free))]...)
	}
	return taken
}

func (d *volumeDemand) freeVolumesOn(n *node, taken []*corev1.PersistentVolume) []*corev1.PersistentVolume {
	return lists.Filter(d.volumes, func(pv *corev1.PersistentVolume) bool { return canAttach(pv, n) && !slices.Contains(taken, pv) })
}

// isSharedVolume reports whether more than one node can use a volume.
func isSharedVolume(pv *corev1.PersistentVolume) bool {
	return len(RequiredDomains(pv, "hostname")) != 1
}
