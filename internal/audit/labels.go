package audit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/pool"
)

// LegacyLabelOnly finds the nodes that were labelled by following an old guide.
var LegacyLabelOnly = finding.Rule{
	Name: "legacy-label-only", Severity: finding.Warning, OffersCommands: true,
	Summary: "A node has only the old form of the infra label, node-role.kubernetes.io=infra.",
	Explanation: "Telemetry used to recognise infra nodes by the label node-role.kubernetes.io=infra, so older guides set it. Node " +
		"selectors, MachineConfigPools and the metering of on-demand subscriptions all look for node-role.kubernetes.io/infra " +
		"instead. Add that label to the node. It does no harm to keep both.",
}

func checkLegacyLabel(c *check) {
	c.require(cluster.Nodes)
	for _, n := range c.nodes.infraLabelled {
		if ref := cluster.RefOf(n); !cluster.HasLabel(n, cluster.InfraRole) {
			c.report(ref, addInfraLabelFix(c.auditContext, n, ""),
				"The node has the label %s=infra but not %s, so infra node "+
					"selectors do not match it and on-demand subscriptions still meter it.", cluster.LegacyRole, cluster.InfraRole)
		}
	}
}

// WorkerRoleMissing finds the infra nodes that have only the infra role.
var WorkerRoleMissing = finding.Rule{
	Name: "worker-role-missing", Severity: finding.Info, OffersCommands: true,
	Summary: "An infra node lacks the worker role, although the layout does not remove that role.",
	Explanation: "Red Hat recommends keeping both the infra and the worker role on an infra node. Without the worker role, the node " +
		"needs its own MachineConfigPool, and agents and operators that select workers skip it. The rule does not report a pool with " +
		"`workerRole: Remove`, or a node from which the default node selector excludes applications because it lacks the role.",
}

// removesWorkerRole reports whether the layout takes the worker role from an infra node.
func removesWorkerRole(layout v1alpha1.InfraLayoutSpec, n *corev1.Node) bool {
	poolName := cmp.Or(n.Labels[v1alpha1.PoolLabel], pool.RecordedPoolName(n))
	return cluster.IsInfra(n) && slices.ContainsFunc(layout.Pools, func(p v1alpha1.Pool) bool {
		return p.WorkerRole == v1alpha1.WorkerRoleRemove && (poolName == "" || poolName == p.Name)
	})
}

func checkWorkerRole(c *check) {
	c.require(cluster.Nodes)
	for _, n := range c.nodes.infra {
		if cluster.HasLabel(n, cluster.WorkerRole) || removesWorkerRole(c.Layout, n) {
			continue
		}
		// A default node selector for the worker role may be all that keeps applications off an untainted node.
		if !isTainted(n) && (!c.require(cluster.Schedulers) || c.isolation.defaultSelector.Has(cluster.WorkerRole)) {
			continue
		}
		fix := addWorkerRoleFix(c.auditContext, n).
			Or(advise("If the node is meant to lack the role, set `workerRole: Remove` on its pool in the layout."))
		c.report(cluster.RefOf(n), c.offering.unlessManaged(fix),
			"The node lacks the worker role, which Red Hat recommends keeping on infra nodes. Anything that selects workers skips the node.")
	}
}

// addWorkerRoleFix gives a node the worker role.
func addWorkerRoleFix(ctx *auditContext, n *corev1.Node) finding.Fix {
	labelled := withLabel(n, cluster.WorkerRole, "")
	obstacle := cmp.Or(workerRoleObstacle(ctx, n, labelled), configPoolObstacle(ctx, n, labelled), gitOpsObstacle(n))
	return resolveUnless(obstacle, "Give the node the worker role.", finding.OC("label", cluster.RefOf(n), cluster.WorkerRole+"="))
}

// addInfraLabelFix gives a node the infra label with the given value.
func addInfraLabelFix(ctx *auditContext, n *corev1.Node, value string) finding.Fix {
	labelled := withLabel(n, cluster.InfraRole, value)
	obstacle := cmp.Or(infraLabelObstacle(ctx, labelled), configPoolObstacle(ctx, n, labelled), gitOpsObstacle(n))
	return resolveUnless(obstacle, "Give the node the infra label.", finding.OC("label", cluster.RefOf(n), cluster.InfraRole+"="+value))
}

// withLabel returns a shallow copy of the node that has the label.
func withLabel(n *corev1.Node, key, value string) *corev1.Node {
	labelled := *n
	labelled.Labels = labels.Merge(n.Labels, labels.Set{key: value})
	return &labelled
}
