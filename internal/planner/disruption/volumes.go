package disruption

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/nodedata"
)

// maxClaims limits the work for a StatefulSet with an absurd number of replicas.
const maxClaims = 1000

// Claims returns the names of the PersistentVolumeClaims that a workload's pods use.
func Claims(w cluster.Workload) []string {
	claims := claimsOfPod(&w.Template.Spec)
	if set, ok := w.Object.(*appsv1.StatefulSet); ok {
		for _, template := range set.Spec.VolumeClaimTemplates {
			for i := range min(w.Replicas, maxClaims) {
				claims = append(claims, fmt.Sprintf("%s-%s-%d", template.Name, set.Name, i))
			}
		}
	}
	return claims
}

func claimsOfPod(spec *corev1.PodSpec) []string {
	var claims []string
	for _, v := range spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			claims = append(claims, v.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}

// VolumeZones returns the zones that a workload's PersistentVolumes are confined to.
func VolumeZones(s *cluster.Snapshot, w cluster.Workload) []string {
	var zones []string
	for _, claim := range Claims(w) {
		pv, _ := nodedata.VolumeOfClaim(s, w.Object.GetNamespace(), claim)
		if pv == nil || pv.Spec.NodeAffinity == nil || pv.Spec.NodeAffinity.Required == nil {
			continue
		}
		for _, term := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms {
			for _, requirement := range term.MatchExpressions {
				// Each CSI driver has a zone label of its own.
				if strings.HasSuffix(requirement.Key, "zone") && requirement.Operator == corev1.NodeSelectorOpIn {
					zones = append(zones, requirement.Values...)
				}
			}
		}
	}
	return zones
}
