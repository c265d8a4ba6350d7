package audit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/pool"
)

// NoWorkersLeft checks that applications still have a node to run on.
var NoWorkersLeft = finding.Rule{
	Name: "no-workers-left", Severity: finding.Error, OffersCommands: true,
	Summary: "The pods that stay off the infra nodes have no untainted worker, or no worker with enough free resources.",
	Explanation: "Applications need a node that is not an infra node. So do the parts of OpenShift that tolerate no taints, such as " +
		"network-check-source and the networking console plugin. At least one Linux node must have no infra label, no taint and no " +
		"cordon, and must match the cluster's default node selector. A schedulable control-plane node is enough. A plan also " +
		"checks that the pods it evicts fit on other nodes.",
}

func checkWorkersLeft(c *check) {
	if !c.require(cluster.Nodes) || !slices.ContainsFunc(c.nodes.all, isReserved) {
		return
	}
	c.require(cluster.Schedulers)
	workers := c.NodesWhere(acceptsApplications)
	selector := c.isolation.defaultSelector
	selected := lists.Filter(workers, func(n *corev1.Node) bool { return pool.HasLabels(n, selector) })
	const effect = " Applications, and the OpenShift Deployments that tolerate no taints, have no worker to run on."
	switch {
	case len(workers) == 0:
		c.report(wholeCluster, advise("Add workers, or remove the infra label and taint from some nodes."),
			"The cluster has no untainted Linux node other than the infra nodes."+effect)
	case len(selected) == 0:
		c.report(wholeCluster, unmatchedSelectorFix, "The default node selector %s matches no untainted worker."+effect, selector)
	case every(selected, func(n *corev1.Node) bool { return n.Spec.Unschedulable }):
		c.report(wholeCluster, uncordonWorkersFix(c.auditContext, selected), "Every untainted worker is cordoned: %s."+effect, nodeNames(selected))
	}
}

// uncordonWorkersFix uncordons the workers that are safe to uncordon. If none is, it says what to do first.
func uncordonWorkersFix(ctx *auditContext, workers []*corev1.Node) finding.Fix {
	if safe := lists.Filter(workers, func(n *corev1.Node) bool { return uncordonObstacle(ctx, n) == "" }); len(safe) > 0 {
		workers = safe
	}
	return resolveUnless(uncordonObstacle(ctx, workers[0]), "Uncordon the workers, unless someone is working on them.",
		ocOnNodes("adm uncordon", workers))
}

// addWorkersFirst adds a first step to a fix that keeps applications off infra nodes, if they have no other node.
func addWorkersFirst(s *cluster.Snapshot, fix finding.Fix) finding.Fix {
	if s.WhyIncomplete(cluster.Nodes, "") != "" || slices.ContainsFunc(s.Nodes(), acceptsApplications) {
		return fix
	}
	return advise("First add workers, or remove the infra label from some nodes, because applications have nowhere else to run.", fix)
}
