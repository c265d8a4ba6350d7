package audit

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
)

func autoscaleInLayout(w *testCluster) {
	w.Layout.Pools = []v1alpha1.Pool{{Machines: &v1alpha1.Machines{Autoscale: &v1alpha1.Autoscale{Min: 3, Max: 6}}}}
}

// recordBounds gives each of the nodes infra-a, infra-b and infra-c a MachineSet with bounds.
func recordBounds(w *testCluster, bounds ...string) {
	for i, node := range []string{"infra-a", "infra-b", "infra-c"} {
		w.add(&machinev1.MachineSet{
			TypeMeta: metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: cluster.MachineSets.Kind},
			ObjectMeta: metav1.ObjectMeta{
				Namespace: cluster.MachineNamespace, Name: node, Annotations: map[string]string{v1alpha1.AutoscaleAnnotation: bounds[i]},
			},
		})
		w.node(node, func(n *corev1.Node) { metav1.SetMetaDataAnnotation(&n.ObjectMeta, cluster.MachineSetLabel, node) })
	}
}
