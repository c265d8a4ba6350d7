package audit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
)

// claimsOf returns the pod's PersistentVolumeClaims. It leaves out a claim that is not in the Snapshot.
func claimsOf(s *cluster.Snapshot, pod *corev1.Pod) []*corev1.PersistentVolumeClaim {
	var claims []*corev1.PersistentVolumeClaim
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim == nil {
			continue
		}
		if claim := getClaim(s, pod.Namespace, v.PersistentVolumeClaim.ClaimName); claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

func getClaim(s *cluster.Snapshot, namespace, name string) *corev1.PersistentVolumeClaim {
	return cluster.Get[*corev1.PersistentVolumeClaim](s, cluster.PersistentVolumeClaims, namespace, name)
}

func boundVolume(s *cluster.Snapshot, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	return cluster.Get[*corev1.PersistentVolume](s, cluster.PersistentVolumes, "", claim.Spec.VolumeName)
}

// unreachableClaim returns a claim of the pod whose volume cannot be mounted on any of the nodes, or nil.
func unreachableClaim(s *cluster.Snapshot, pod *corev1.Pod, nodes []*corev1.Node) *corev1.PersistentVolumeClaim {
	for _, claim := range claimsOf(s, pod) {
		if pv := boundVolume(s, claim); pv != nil && pv.Spec.NodeAffinity != nil &&
			every(nodes, func(n *corev1.Node) bool { return volumehelpers.CheckNodeAffinity(pv, n.Labels) != nil }) {
			return claim
		}
	}
	return nil
}

// unreachableClaimFix says how to move a pod whose claim is bound to a volume that no other eligible node can mount.
func unreachableClaimFix(s *cluster.Snapshot, pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) finding.Fix {
	if n := s.Node(pod.Spec.NodeName); n != nil && cluster.Zone(n) != "" && !isNodeLocal(boundVolume(s, claim), n) {
		return finding.Advicef("Add an infra node in %s, the zone of the volume of PersistentVolumeClaim %s.", cluster.Zone(n), claim.Name)
	}
	if s.Owner(pod).Kind != cluster.StatefulSets.Kind {
		return finding.Advicef("Move the data of PersistentVolumeClaim %s to storage that another node can reach.", claim.Name)
	}
	return advise("Move one replica's data to another node, or discard the data. If another node has a free volume, these commands "+
		"move the replica there. They delete PersistentVolumeClaim "+claim.Name+", and its data is lost:",
		rescheduleFix(pod, finding.OC("delete", cluster.RefOf(claim), "--wait=false")))
}

// isNodeLocal reports whether a volume that has node affinity is on the node's own disk. CSI drivers name the node by labels
// of their own, so any label whose value is the node's name counts.
func isNodeLocal(pv *corev1.PersistentVolume, n *corev1.Node) bool {
	if pv.Spec.Local != nil || pv.Spec.HostPath != nil {
		return true
	}
	namesNode := func(e corev1.NodeSelectorRequirement) bool {
		return e.Key == corev1.LabelHostname || slices.Contains(e.Values, n.Name)
	}
	required := pv.Spec.NodeAffinity.Required
	return required != nil && slices.ContainsFunc(required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(term.MatchExpressions, namesNode)
	})
}
