package planner

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/pool"
)

// checkStoragePools blocks Storage pools that are too small for OpenShift Data Foundation. If a storage node may hold an OSD
// already, the storage cluster exists, and the audit only warns of its size.
func checkStoragePools(d *draft.Draft, l *resolvedLayout) {
	pools := lists.Filter(l.Pools, (*pool.Pool).IsStorage)
	outsidePools := d.Cluster.NodesWhere(func(n *corev1.Node) bool { return cluster.IsStorage(n) && l.PoolOfNode(n.Name) == nil })
	nodes := slices.Concat(l.desiredNodes(pools...), outsidePools)
	shortfall := audit.WhyStorageTooSmall(nodes)
	if len(pools) == 0 || shortfall == "" {
		return
	}
	d.MarkUnchecked(d.WhyIncomplete(nodedata.StorageNamespace, cluster.Pods), audit.StorageNodeMisconfigured)
	if !slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return d.Cluster.Node(n.Name) != nil && describeOSD(d.Cluster, n) != "" }) {
		f := audit.StorageNodeMisconfigured.On(draft.WholeCluster, shortfall, finding.Advicef("Give pool %s more nodes, or larger ones.", pools[0].Name))
		f.Severity = finding.Error
		d.CheckPhase().Report(f)
	}
}

// describeOSD names a Ceph OSD that a node has or may have, or returns "".
func describeOSD(s *cluster.Snapshot, n *corev1.Node) string {
	switch data := nodedata.OSDs(s, n); {
	case len(data.Items) > 0:
		return "the " + data.Items[0].String()
	case data.WhyIncomplete != "":
		return "storage that cannot be checked, since " + data.WhyIncomplete
	}
	return ""
}

// checkStorageLabelKept blocks a plan that removes the storage label from a node that may hold a Ceph OSD.
func checkStorageLabelKept(ph *draft.Phase, n *corev1.Node) {
	if !cluster.HasLabel(n, cluster.StorageLabel) || cluster.HasLabel(draft.Latest(ph.Draft, n), cluster.StorageLabel) {
		return
	}
	if osd := describeOSD(ph.Cluster, n); osd != "" {
		ph.Refuse(cluster.RefOf(n), finding.Advice("Keep the node in a Storage pool, or remove its OSDs first with ODF's procedure."),
			"The node holds %s, which could not restart without the storage label.", osd)
	}
}
