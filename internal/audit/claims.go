package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// tyingClaim returns a claim of the pod whose volume none of these nodes can reach, or nil.
func (s *subject) tyingClaim(pod *corev1.Pod, nodes []*corev1.Node) *corev1.PersistentVolumeClaim {
	for _, v := range pod.Spec.Volumes {
		if v.PersistentVolumeClaim == nil {
			continue
		}
		claim := cluster.Get[*corev1.PersistentVolumeClaim](s.Snapshot, cluster.PersistentVolumeClaims, pod.Namespace, v.PersistentVolumeClaim.ClaimName)
		if pv := s.boundVolume(claim); pv != nil && pv.Spec.NodeAffinity != nil &&
			!slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return volumehelpers.CheckNodeAffinity(pv, n.Labels) == nil }) {
			return claim
		}
	}
	return nil
}

func (s *subject) boundVolume(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	if claim == nil {
		return nil
	}
	return cluster.Get[*corev1.PersistentVolume](s.Snapshot, cluster.PersistentVolumes, "", claim.Spec.VolumeName)
}

// isOnNode reports whether a volume's affinity names the node itself, under whichever label its driver uses.
func isOnNode(pv *corev1.PersistentVolume, n *corev1.Node) bool {
	if pv.Spec.Local != nil || pv.Spec.HostPath != nil {
		return true
	}
	required := pv.Spec.NodeAffinity.Required
	return required != nil && slices.ContainsFunc(required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return slices.ContainsFunc(term.MatchExpressions, func(e corev1.NodeSelectorRequirement) bool {
			return e.Key == corev1.LabelHostname || slices.Contains(e.Values, n.Name)
		})
	})
}

// claimFix says how to get a pod off its node despite its tyingClaim.
func (s *subject) claimFix(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) string {
	n := s.nodeOf(pod)
	if zone := cluster.Zone(n); zone != "" && !isOnNode(s.boundVolume(claim), n) {
		return fmt.Sprintf("Add an infra node in %s, where it can reach the volume of the claim %s.", zone, claim.Name)
	}
	if s.Owner(pod).Kind != cluster.StatefulSets.Kind {
		return fmt.Sprintf("Move the data of the claim %s to storage that another node can reach.", claim.Name)
	}
	return lines(fmt.Sprintf("Move one replica's claim to another node, or give it up. With a volume free on another node, "+
		"these commands give up %s, and its data is lost:", claim.Name),
		oc("adm", "cordon", pod.Spec.NodeName), ocOn("delete", cluster.RefOf(claim), "--wait=false"),
		replacePod(pod))
}

// replacePod ends a fix that has cordoned the pod's node.
func replacePod(pod *corev1.Pod) string {
	return lines(ocOn("delete", cluster.RefOf(pod)), "Once its replacement is on another node:", oc("adm", "uncordon", pod.Spec.NodeName))
}
