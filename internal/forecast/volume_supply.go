package forecast

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/lists"
)

// volumeDemand is the need of one workload's new pods for unclaimed PersistentVolumes, one for each pod. The simulation does
// not bind such volumes. It checks instead that the workloads cannot take them from each other.
type volumeDemand struct {
	rollout *rollout
	// claim is the name of the claim or of its template.
	claim string
	pods  []*pod
	// volumes are those that the claim can bind, smallest first. The scheduler picks the smallest that fits.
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
		d = &volumeDemand{rollout: p.rollout, claim: claim, volumes: slices.SortedStableFunc(slices.Values(volumes),
			func(a, b *corev1.PersistentVolume) int {
				return a.Spec.Capacity.Storage().Cmp(*b.Spec.Capacity.Storage())
			})}
		s.volumeDemands = append(s.volumeDemands, d)
	}
	d.pods = lists.AppendUnique(d.pods, p)
}

// checkVolumeSupply makes a rollout uncertain if it competes for unclaimed volumes, and it or another could get too few.
func (s *clusterState) checkVolumeSupply(r *rollout) {
	for _, d := range lists.Filter(s.volumeDemands, func(d *volumeDemand) bool { return d.rollout == r }) {
		competing := lists.Filter(s.volumeDemands, func(other *volumeDemand) bool {
			return slices.ContainsFunc(other.volumes, func(pv *corev1.PersistentVolume) bool { return slices.Contains(d.volumes, pv) })
		})
		for i, one := range competing {
			if others := slices.Concat(competing[:i], competing[i+1:]); len(others) > 0 && !one.isMetAfter(others) {
				r.markUncertain("several claims compete for the same unclaimed PersistentVolumes, and the nodes may have too few")
			}
		}
	}
}

// isMetAfter reports whether enough nodes keep a volume for d, wherever the scheduler puts the pods of the others first.
func (d *volumeDemand) isMetAfter(others []*volumeDemand) bool {
	otherPods := len(lists.FlatMap(others, func(other *volumeDemand) []*pod { return other.pods }))
	if slices.ContainsFunc(d.volumes, isSharedVolume) {
		return len(d.volumes) >= len(d.pods)+otherPods
	}
	nodes := d.nodes()
	var atRisk []int // For each node on which the others could take all of d's volumes, this holds the number of those volumes.
	for _, n := range nodes {
		if own := d.volumesOn(n, nil); len(d.volumesOn(n, takenOn(n, others))) == 0 {
			atRisk = append(atRisk, len(own))
		}
	}
	left := len(nodes)
	for _, volumes := range slices.Sorted(slices.Values(atRisk)) {
		if otherPods -= volumes; otherPods >= 0 {
			left--
		}
	}
	return left >= len(d.pods)
}

func (d *volumeDemand) isExclusive() bool { return len(d.rollout.constraints.exclusiveKeys) > 0 }

// nodes returns the nodes that the pods can use. That leaves out the only node of a replica that already has its volume.
func (d *volumeDemand) nodes() []*node {
	return lists.Filter(d.pods[0].candidates, func(n *node) bool {
		return !d.isExclusive() || !slices.ContainsFunc(d.rollout.newPods, func(p *pod) bool {
			return !slices.Contains(d.pods, p) && slices.Equal(p.candidates, []*node{n})
		})
	})
}

// takenOn returns the volumes that the demands take on a node if as many of their pods as possible run there.
func takenOn(n *node, demands []*volumeDemand) (taken []*corev1.PersistentVolume) {
	for _, d := range demands {
		pods := len(d.pods)
		if !slices.Contains(d.nodes(), n) {
			continue
		} else if d.isExclusive() {
			pods = 1
		}
		free := d.volumesOn(n, taken)
		taken = append(taken, free[:min(pods, len(free))]...)
	}
	return taken
}

func (d *volumeDemand) volumesOn(n *node, taken []*corev1.PersistentVolume) []*corev1.PersistentVolume {
	return lists.Filter(d.volumes, func(pv *corev1.PersistentVolume) bool { return canAttach(pv, n) && !slices.Contains(taken, pv) })
}

// isSharedVolume reports whether more than one node can use a volume.
func isSharedVolume(pv *corev1.PersistentVolume) bool {
	return len(RequiredDomains(pv, "hostname")) != 1
}
