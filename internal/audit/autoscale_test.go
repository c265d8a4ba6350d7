package audit

import (
	"fmt"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

func autoscaleInLayout(w *testCluster) {
	w.Layout.Pools = []v1alpha1.Pool{{Machines: &v1alpha1.Machines{Autoscale: &v1alpha1.Autoscale{Min: 3, Max: 6}}}}
}

// recordBounds gives bounds to the MachineSets of the nodes infra-a, infra-b and infra-c.
func recordBounds(w *testCluster, bounds ...string) {
	for i, node := range []string{"infra-a", "infra-b", "infra-c"} {
		w.set(cluster.RefOf(machineSetOf(w.Snapshot, w.Node(node))), "metadata.annotations",
			fmt.Sprintf("{%s: %q}", v1alpha1.AutoscaleAnnotation, bounds[i]))
	}
}
