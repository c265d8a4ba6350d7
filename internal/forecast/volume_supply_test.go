package forecast_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/forecast"
)

func TestWorkloadsCompeteForUnclaimedVolumes(t *testing.T) {
	set := func(name, size string) cluster.Workload {
		s := database(2, onInfra, antiAffinityTo(name, hostname))
		s.Name, s.Spec.Template.Labels["app"] = name, name
		s.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
		return workload(s)
	}
	// Each disk is NODE:SIZE. One workload needs two disks of 40Gi, and the other two of 10Gi.
	for disks, wantUncertain := range map[string]bool{
		"a1:40Gi a1:40Gi b1:40Gi b1:40Gi":         false,
		"a1:40Gi a1:10Gi b1:10Gi b1:40Gi":         false,
		"a1:40Gi b1:40Gi c1:40Gi d1:40Gi":         false,
		"a1:40Gi a1:40Gi b1:40Gi":                 true,
		"a1:40Gi a1:40Gi b1:40Gi c1:40Gi":         true,
		"a1:40Gi b1:40Gi c1:10Gi d1:10Gi":         true,
		"a1:40Gi a1:40Gi b1:40Gi c1:40Gi d1:40Gi": false,
	} {
		have := objects{node("a1", infra), node("b1", infra), node("c1", infra), node("d1", infra)}
		for i, disk := range strings.Fields(disks) {
			host, size, _ := strings.Cut(disk, ":")
			pv := volumeAt(fmt.Sprint("pv-", i), hostname, host)
			pv.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
			have = append(have, pv)
		}
		sim := forecast.New(snapshot(have))
		first, second := sim.Roll(set("large", "40Gi"))[0], sim.Roll(set("small", "10Gi"))[0]
		if first.Uncertain || first.Placed != 2 || second.Placed != 2 || second.Uncertain != wantUncertain {
			t.Errorf("%s: got %+v and then %+v", disks, first, second)
		}
	}
}
