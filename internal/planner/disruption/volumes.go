package disruption

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/nodedata"
)

// Claims returns the names of the PersistentVolumeClaims that a workload's pods use.
func Claims(w cluster.Workload) []string {
	claims := claimsOfPod(&w.Template.Spec)
	if statefulSet, ok := w.Object.(*appsv1.StatefulSet); ok {
		firstOrdinal := int(ptr.Deref(statefulSet.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start)
		for _, template := range statefulSet.Spec.VolumeClaimTemplates {
			for i := range min(w.Replicas, forecast.MaxReplicas) {
				claims = append(claims, fmt.Sprintf("%s-%s-%d", template.Name, statefulSet.Name, firstOrdinal+i))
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
		if pv, _ := nodedata.VolumeOfClaim(s, w.Object.GetNamespace(), claim); pv != nil {
			zones = append(zones, forecast.RequiredDomains(pv, "zone")...)
		}
	}
	return zones
}
