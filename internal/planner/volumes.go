package planner

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/nodedata"
)

// maxClaims bounds the work for a StatefulSet with an absurd number of replicas.
const maxClaims = 1000

func claimsOf(w cluster.Workload) []string {
	claims := claimsIn(&w.Template.Spec)
	if set, ok := w.Object.(*appsv1.StatefulSet); ok {
		for _, template := range set.Spec.VolumeClaimTemplates {
			for i := range min(w.Replicas, maxClaims) {
				claims = append(claims, fmt.Sprintf("%s-%s-%d", template.Name, set.Name, i))
			}
		}
	}
	return claims
}

func claimsIn(spec *corev1.PodSpec) []string {
	var claims []string
	for _, v := range spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			claims = append(claims, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}

// volumeOf returns the volume that is bound to a claim, or nil.
func volumeOf(s *cluster.Snapshot, namespace, claim string) *corev1.PersistentVolume {
	pv, _ := nodedata.VolumeOfClaim(s, namespace, claim)
	return pv
}

func zonesOf(pv *corev1.PersistentVolume) []string {
	if pv == nil || pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
		return nil
	}
	var zones []string
	for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
		for _, requirement := range term.MatchExpressions {
			// Each CSI driver has a zone label of its own.
			if strings.HasSuffix(requirement.Key, "zone") && requirement.Operator == corev1.NodeSelectorOpIn {
				zones = append(zones, requirement.Values...)
			}
		}
	}
	return zones
}
