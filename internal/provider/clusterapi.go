package provider

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// NoteClusterAPINodes says what the replacement of an adopted node will lack, if the Cluster API made that node. oc-infra
// changes only the Node, because it does not write to the Cluster API.
func NoteClusterAPINodes(d *draft.Draft, layout pool.Layout) {
	for _, p := range layout.Pools {
		nodes := lists.Filter(p.Members, func(n *corev1.Node) bool { return cluster.IsClusterAPIOnly(d.Cluster, n) })
		if len(nodes) == 0 {
			continue
		}
		lacks := "the labels " + p.NodeLabels.String()
		if len(p.Taints) > 0 {
			lacks += " and the " + phrase.Plural(len(p.Taints), "taint ", "taints ") + phrase.Taints(p.Taints)
		}
		d.Note("The Cluster API made %s of pool %s, and oc-infra does not change its MachineSets. A node that replaces one of them will "+
			"lack %s, unless its MachineSet sets them, and so joins as an ordinary worker. Name it in the layout, and apply again.",
			phrase.ShortList(phrase.Names(nodes)), p.Name, lacks)
	}
}
