package provider

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// NoteClusterAPINodes adds a note for each pool with nodes that the Cluster API made. oc-infra does not write to the Cluster API,
// so it labels and taints only those Nodes, and a node that replaces one of them gets neither.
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
		d.Note("The Cluster API made %s of pool %s, and oc-infra does not change Cluster API MachineSets. A replacement node will "+
			"lack %s, unless its MachineSet sets them, and so joins as an ordinary worker. Then name the new node in the layout, and apply again.",
			phrase.ShortList(phrase.Names(nodes)), p.Name, lacks)
	}
}
