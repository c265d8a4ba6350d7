package component

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/filter"
)

// The selectors of the device classes decide whose disks are taken, so they are never changed.
var lvmStorage = declare(product{
	name: "lvm-storage", title: "LVM Storage",
	namespaces: []string{"openshift-lvm-storage"},
	packages:   []string{"lvms-operator"},
	settings: []setting{{
		qualifier: "nodes", agent: true, adjust: onDeviceClassNodes,
		kind:   cluster.Custom("lvm.topolvm.io", "v1alpha1", "LVMCluster", "lvmclusters").In(""),
		blocks: []block{{at: "spec", workloads: named("vg-manager", "topolvm-node")}},
	}},
})

func onDeviceClassNodes(o object, in *Instance) {
	var classes []struct {
		NodeSelector *corev1.NodeSelector `json:"nodeSelector"`
	}
	if err := edit.Convert(o.get("spec.storage.deviceClasses"), &classes); err != nil {
		in.ConfigError = "spec.storage.deviceClasses: " + err.Error()
		return
	}
	var terms []corev1.NodeSelectorTerm
	for _, class := range classes {
		if class.NodeSelector == nil {
			terms = nil // This class is for every node.
			break
		}
		terms = append(terms, class.NodeSelector.NodeSelectorTerms...)
	}
	spec := requiring(terms)
	selected := taintsOfSelected(o.s, spec)
	in.reach = func(t Target) []corev1.Taint {
		// The unused disks of a storage node are meant for ODF, unless a device class asks for that node.
		return slices.DeleteFunc(selected(t), func(taint corev1.Taint) bool { return len(terms) == 0 && taint.Key == cluster.StorageTaint })
	}
	in.Disruption.TakesDisksOn = func(m Move) []*corev1.Node {
		admits := func(p Placement, n *corev1.Node) bool {
			return len(cluster.Untolerated(n.Spec.Taints, p.Tolerations)) == 0
		}
		return filter.Where(o.s.Nodes(), func(n *corev1.Node) bool {
			return cluster.Selects(spec, n) && !admits(m.From[0], n) && admits(m.To[0], n)
		})
	}
}
