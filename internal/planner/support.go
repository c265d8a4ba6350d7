package planner

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/nodedata"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan/draft"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// refuseWithoutMachines blocks a plan that needs new machines on a cluster that cannot create them.
func refuseWithoutMachines(ph *draft.Phase, reason string) {
	workers := ph.Cluster.NodesWhere(func(n *corev1.Node) bool {
		return !cluster.IsControlPlane(n) && !cluster.IsStorage(n) && !cluster.IsWindows(n)
	})
	switch shape := ph.Cluster.Topology().Shape; {
	case shape == cluster.Hosted:
		ph.Refuse(draft.WholeCluster, hostedPoolFix(ph.Cluster),
			"The control plane is hosted, so nodes come from NodePools on the management cluster.")
	case shape != cluster.Standard && len(workers) == 0:
		ph.Refuse(draft.WholeCluster,
			finding.Advice("Infra nodes save nothing here, since nodes that run applications stay billable. If you add workers, name them with --nodes."),
			"This is a %s cluster: every node belongs to the control plane, which is never made infra.", shape)
	default:
		state, fix := "There are no infra nodes", adoptionFix(ph.Draft)
		if shared := phrase.Names(ph.Cluster.NodesWhere(cluster.HasInfraLabel)); len(shared) > 0 {
			state = "oc-infra moves no component to control-plane or storage nodes such as " + phrase.ShortList(shared) + ". There are no other infra nodes"
			fix = finding.Advice("Nothing is needed if the components are to stay where they are: `oc infra audit` checks them there. Otherwise:").Then(fix)
		}
		ph.Refuse(draft.WholeCluster, fix, "%s, and no machines can be planned: %s", state, reason)
	}
}

// checkStoragePools blocks Storage pools that are too small for OpenShift Data Foundation. If one of their nodes may hold an OSD
// already, the audit's warning is enough.
func checkStoragePools(d *draft.Draft, l *resolvedLayout) {
	pools := lists.Filter(l.Pools, (*pool.Pool).IsStorage)
	nodes := append(l.finalNodes(pools...), d.Cluster.NodesWhere(func(n *corev1.Node) bool { return cluster.IsStorage(n) && l.Of(n.Name) == nil })...)
	shortfall := audit.StorageShortfall(nodes)
	if len(pools) == 0 || shortfall == "" {
		return
	}
	d.Unchecked(d.WhyIncomplete(nodedata.StorageNamespace, cluster.Pods), audit.StorageNodeMisconfigured)
	if !slices.ContainsFunc(nodes, func(n *corev1.Node) bool { return d.Cluster.Node(n.Name) != nil && describeOSD(d.Cluster, n) != "" }) {
		f := audit.StorageNodeMisconfigured.On(draft.WholeCluster, shortfall, finding.Advicef("Give pool %s more nodes, or larger ones.", pools[0].Name))
		f.Severity = finding.Error
		d.Checks().Report(f)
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

// checkUpgradeAndConfigPools reports the risk of changing a cluster during an upgrade, or with a degraded or paused
// MachineConfigPool.
func checkUpgradeAndConfigPools(d *draft.Draft) {
	phasesWithSteps := lists.Filter(d.Phases, (*draft.Phase).HasSteps)
	if len(phasesWithSteps) == 0 {
		return
	}
	// The finding goes to the first phase that this run writes. If there is none, it goes to a deferred one and blocks nothing.
	ph := phasesWithSteps[max(0, slices.IndexFunc(phasesWithSteps, func(ph *draft.Phase) bool { return !ph.Deferred }))]
	// A cluster with one entry in its history is being installed, not upgraded.
	if cv := d.Cluster.ClusterVersion(); cv != nil && len(cv.Status.History) > 1 && cv.Status.History[0].State == configv1.PartialUpdate {
		ph.Report(rule.ClusterNotSettled.On(cluster.RefOf(cv), fmt.Sprintf("The upgrade to %s has not finished.", cv.Status.History[0].Version),
			finding.Advice("Wait for the upgrade to finish:").Run("oc", "adm", "upgrade")))
	}
	for _, mcp := range pool.ConfigPools(d.Cluster) {
		if reason := pool.Degraded(mcp); reason != "" {
			ph.Report(rule.ClusterNotSettled.On(cluster.RefOf(mcp), "The MachineConfigPool is degraded: "+phrase.EndSentence(reason),
				finding.Advice("Repair it first:").Then(describeConfigPool(mcp.Name))))
		} else if mcp.Spec.Paused {
			ph.Report(rule.ClusterNotSettled.On(cluster.RefOf(mcp), "The MachineConfigPool is paused, so its nodes may have an older configuration than new nodes get.",
				audit.UnpauseFix(mcp)))
		}
	}
}
