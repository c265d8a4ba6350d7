package component

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
)

// The selectors of the device classes decide whose disks are claimed, so they are never changed. LVM Storage tolerates only
// the taints on the nodes that they select, and the storage taint only if every class has a selector. It claims unused
// disks wherever it runs, so a plan that allows it onto an existing node reports the risk `disks-taken`.
var _ = register(Component{
	Name: "lvm-storage", Title: "LVM Storage", Order: 24,
	Exemption:  Exemption{Class: ExemptAgent, Owners: []string{"lvm.topolvm.io"}, Namespaces: []string{"openshift-lvm-storage"}},
	namespaces: []string{"openshift-lvm-storage"},
	packages:   []string{"lvms-operator"},
	resources: []configResource{{
		name: "nodes", kind: namespaced("lvm.topolvm.io/v1alpha1", "LVMCluster", "lvmclusters"), agent: true,
		customize: tolerateDeviceClassNodesOnly, extraSnapshotPaths: []string{"spec.storage.deviceClasses"},
		fields: []fieldSpec{{path: "spec", workloads: named("vg-manager", "topolvm-node")}},
	}},
})

func tolerateDeviceClassNodesOnly(o configObject, in *Instance) {
	var classes []struct {
		NodeSelector *corev1.NodeSelector `json:"nodeSelector"`
	}
	if !o.decode("spec.storage.deviceClasses", &classes, in) {
		return
	}
	var terms []corev1.NodeSelectorTerm
	for _, class := range classes {
		if class.NodeSelector == nil {
			terms = nil // This class selects every node.
			break
		}
		terms = append(terms, class.NodeSelector.NodeSelectorTerms...)
	}
	spec := specWithAffinity(terms)
	selectsAllNodes := len(terms) == 0
	selectedTaints := taintsOnSelectedNodes(o.snapshot, spec)
	in.relevantTaints = func(t Target) []corev1.Taint {
		// The unused disks of a storage node are meant for ODF, unless a device class selects that node explicitly.
		return slices.DeleteFunc(selectedTaints(t), func(taint corev1.Taint) bool {
			return selectsAllNodes && taint.Key == cluster.StorageTaint
		})
	}
	in.Disruption.TakesDisksOn = func(m Move) []*corev1.Node {
		return o.snapshot.NodesWhere(func(n *corev1.Node) bool {
			tolerates := func(p Placement) bool { return len(cluster.Untolerated(n.Spec.Taints, p.Tolerations)) == 0 }
			// The instance has a single field, spec.
			return cluster.Selects(spec, n) && !tolerates(m.From[0]) && tolerates(m.To[0])
		})
	}
}
