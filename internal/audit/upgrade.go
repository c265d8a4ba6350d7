package audit

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// UpgradeBlocked finds what prevents an upgrade from starting, or from reaching every node.
var UpgradeBlocked = finding.Rule{
	Name: "upgrade-blocked", Severity: finding.Error, OffersCommands: true,
	Summary: "The upgrade to --target-version cannot start or cannot finish.",
	Explanation: "An upgrade to another minor version does not start while the ClusterVersion has an unmanaged override, or while the " +
		"ClusterVersion or a ClusterOperator reports Upgradeable=False. No upgrade finishes on a MachineConfigPool that is degraded " +
		"or paused, or on a node that is not Ready. A node that is cordoned, under disk pressure or without a network counts toward " +
		"its pool's maxUnavailable, which is 1 by default, so one such node blocks the whole pool. The rule covers every " +
		"MachineConfigPool and every node.\n\n" +
		"The finding is a warning if maxUnavailable lets the pool continue despite such a node. An override is a warning for an " +
		"upgrade within the same minor version.",
}

func checkUpgrade(c *check) {
	checkUpgradeable(c)
	c.require(cluster.Nodes)
	members := groupByConfigPool(c, c.nodes.all)
	for _, mcp := range pool.ConfigPools(c.Snapshot) {
		// A degraded MachineConfigPool makes the cluster Upgradeable=False even if it has no nodes.
		state, fix := configPoolProblem(mcp)
		if pool.WhyDegraded(mcp) != "" || state != "" && len(members[mcp]) > 0 {
			c.report(cluster.RefOf(mcp), fix, "The MachineConfigPool is %s, so the upgrade will not finish on its nodes.", state)
		}
		checkUnavailableNodes(c, mcp, members[mcp])
	}
}

// checkUpgradeable makes the same checks as the Upgradeable precondition of openshift/cluster-version-operator.
func checkUpgradeable(c *check) {
	cv := c.ClusterVersion()
	current := c.Version()
	sameMinor := c.requireVersion() && current.Major() == c.TargetVersion.Major() && current.Minor() == c.TargetVersion.Minor()
	if cv == nil {
		return
	}
	var overrides []string
	for _, o := range lists.Filter(cv.Spec.Overrides, func(o configv1.ComponentOverride) bool { return o.Unmanaged }) {
		overrides = append(overrides, cluster.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}.String())
	}
	if len(overrides) > 0 {
		severity, effect := finding.Error, "start"
		if sameMinor {
			severity, effect = finding.Warning, "update those objects. Older releases refuse to start the upgrade"
		}
		fix := editFix(cluster.RefOf(cv), "Remove those entries from spec.overrides. That reverts any manual changes to those objects:")
		c.reportAs(severity, cluster.RefOf(cv), fix,
			"The ClusterVersion's overrides leave %s unmanaged, so the upgrade will not %s.", phrase.ShortList(overrides), effect)
	}
	if sameMinor {
		return // Upgradeable=False blocks only an upgrade to another minor version.
	}
	// The ClusterVersion's condition repeats those of the ClusterOperators after a delay. If it is False, report only the
	// ClusterVersion, unless the overrides that were reported above explain it.
	if len(overrides) == 0 && reportNotUpgradeable(c, cluster.RefOf(cv), cv.Status.Conditions, oc("adm", "upgrade")) {
		return
	}
	c.require(cluster.ClusterOperators)
	for _, co := range cluster.List[*configv1.ClusterOperator](c.Snapshot, cluster.ClusterOperators) {
		reportNotUpgradeable(c, cluster.RefOf(co), co.Status.Conditions, finding.OC("describe", cluster.RefOf(co)))
	}
}

// reportNotUpgradeable adds a finding and returns true if the conditions include Upgradeable=False.
func reportNotUpgradeable(c *check, ref cluster.Ref, conditions []configv1.ClusterOperatorStatusCondition, inspect finding.Fix) bool {
	for _, condition := range conditions {
		if condition.Type == configv1.OperatorUpgradeable && condition.Status == configv1.ConditionFalse {
			c.report(ref, advise("Fix the problem that the condition describes:", inspect), "The %s reports Upgradeable=False%s, "+
				"so the upgrade will not start.", ref.Kind, health.InParentheses(cmp.Or(condition.Message, condition.Reason)))
			return true
		}
	}
	return false
}

// unavailableReasons are the node problems that count toward a MachineConfigPool's maxUnavailable. They are those of
// checkNodeReady, in the node controller of openshift/machine-config-operator.
var unavailableReasons = sets.New(health.NotReady, health.NetworkUnavailable, health.DiskPressure, health.Cordoned)

func checkUnavailableNodes(c *check, mcp *mcfgv1.MachineConfigPool, members []*corev1.Node) {
	unavailable := map[*corev1.Node][]health.NodeProblem{}
	for _, n := range members {
		requireReadyCondition(c, n)
		for _, p := range health.NodeProblems(c.Snapshot, n) {
			// A cordon by oc-infra counts too, because it stays if the run was interrupted.
			if unavailableReasons.Has(p.Reason) && (p.During == "" || p.During == health.Draining) {
				unavailable[n] = append(unavailable[n], p)
			}
		}
	}
	// The machine config operator rounds down, and treats a missing value or 0 as 1.
	limit, _ := intstr.GetScaledValueFromIntOrPercent(mcp.Spec.MaxUnavailable, len(members), false)
	limit = max(limit, 1)
	for n, problems := range unavailable {
		ref := cluster.RefOf(n)
		state := describeProblems(problems)
		fix := nodeFix(c.auditContext, n, problems[0])
		switch {
		case len(unavailable) >= limit:
			c.report(ref, fix, "%s. MachineConfigPool %s may have only %s unavailable, so the upgrade will not start on any of its nodes.",
				state, mcp.Name, phrase.Count(limit, "node"))
		case problems[0].Reason == health.NotReady:
			c.report(ref, fix, "%s, so the upgrade will not finish on MachineConfigPool %s.", state, mcp.Name)
		default:
			c.reportAs(finding.Warning, ref, fix, "%s, so it counts toward the %d unavailable nodes that MachineConfigPool %s allows.",
				state, limit, mcp.Name)
		}
	}
}
