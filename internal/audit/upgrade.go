package audit

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// UpgradeBlocked finds what keeps an upgrade from starting, or from reaching every node.
var UpgradeBlocked = finding.Rule{
	Name: "upgrade-blocked", Severity: finding.Error,
	Summary: "With --target-version, the upgrade cannot start or cannot finish.",
	Explanation: "An upgrade to another minor version does not start while the ClusterVersion has an unmanaged override, or while " +
		"it or a ClusterOperator reports Upgradeable=False. No upgrade finishes on a MachineConfigPool that is degraded or " +
		"paused, or on a node that is not Ready. A node that is cordoned, under disk pressure or without a network counts " +
		"against its pool's maxUnavailable, which is 1 by default, so one such node holds up the whole pool. The rule covers " +
		"every pool and every node.\n\n" +
		"It is a warning if such a node leaves its pool room to go on, and for an override within the same minor version.",
}

func upgradeBlocked(c *check) {
	if c.TargetVersion == nil {
		return
	}
	c.checkUpgradeable()
	c.sees(cluster.Nodes)
	members := c.configPoolMembers(c.nodes)
	for _, mcp := range pool.ConfigPools(c.Snapshot) {
		// A degraded pool makes the cluster Upgradeable=False even if it is empty.
		if state, fix := configPoolProblem(mcp); pool.Degraded(mcp) != "" || state != "" && len(members[mcp]) > 0 {
			c.report(cluster.RefOf(mcp), fmt.Sprintf("It is %s, so the upgrade will not finish on it.", state), fix)
		}
		c.checkUnavailableNodes(mcp, members[mcp])
	}
}

// checkUpgradeable follows the Upgradeable precondition of openshift/cluster-version-operator.
func (c *check) checkUpgradeable() {
	cv := c.ClusterVersion()
	if c.seesVersion(); cv == nil {
		return
	}
	now := c.Version()
	sameMinor := now != nil && now.Major() == c.TargetVersion.Major() && now.Minor() == c.TargetVersion.Minor()
	var overrides []string
	for _, o := range cv.Spec.Overrides {
		if o.Unmanaged {
			overrides = append(overrides, cluster.Ref{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}.String())
		}
	}
	ref, refusal := cluster.RefOf(cv), notUpgradeable(cv.Status.Conditions)
	overridden := "Its overrides leave " + phrase.Some(overrides) + " unmanaged, so "
	overrideFix := lines("Remove those entries from spec.overrides. That undoes what was changed by hand in those objects:", ocOn("edit", ref))
	switch {
	case sameMinor && len(overrides) > 0:
		c.reportAs(finding.Warning, ref, overridden+"the upgrade will not update those objects. Older releases refuse to start it.", overrideFix)
	case len(overrides) > 0:
		c.report(ref, overridden+"the upgrade will not start.", overrideFix)
	case !sameMinor && refusal != "":
		c.report(ref, refusal, lines("Resolve what the condition names:", oc("adm", "upgrade")))
	}
	// The ClusterVersion repeats what the operators say, after a delay.
	if sameMinor || refusal != "" && len(overrides) == 0 {
		return
	}
	c.sees(cluster.ClusterOperators)
	for _, co := range cluster.List[*configv1.ClusterOperator](c.Snapshot, cluster.ClusterOperators) {
		if refusal := notUpgradeable(co.Status.Conditions); refusal != "" {
			c.report(cluster.RefOf(co), refusal, lines("Resolve what the condition names:", ocOn("describe", cluster.RefOf(co))))
		}
	}
}

// notUpgradeable returns a finding's message if the conditions refuse an upgrade, or "".
func notUpgradeable(conditions []configv1.ClusterOperatorStatusCondition) string {
	for _, c := range conditions {
		if c.Type == configv1.OperatorUpgradeable && c.Status == configv1.ConditionFalse {
			return "It reports Upgradeable=False" + health.Quote(cmp.Or(c.Message, c.Reason)) + ", so the upgrade will not start."
		}
	}
	return ""
}

// checkUnavailableNodes follows checkNodeReady, in the node controller of openshift/machine-config-operator.
func (c *check) checkUnavailableNodes(mcp *mcfgv1.MachineConfigPool, members []*corev1.Node) {
	problemsOf := func(n *corev1.Node) []health.NodeProblem {
		return filter.Where(health.NodeProblems(c.Snapshot, n), func(p health.NodeProblem) bool {
			// oc-infra's cordon stays if its run was interrupted.
			return (isUnexpected(p) || p.During == health.Draining) &&
				slices.Contains([]health.NodeReason{health.NotReady, health.NetworkUnavailable, health.DiskPressure, health.Cordoned}, p.Reason)
		})
	}
	for _, n := range members {
		c.seesStatus(n)
	}
	unavailable := filter.Where(members, func(n *corev1.Node) bool { return len(problemsOf(n)) > 0 })
	// The operator rounds down, and takes a missing value or 0 for 1.
	limit, _ := intstr.GetScaledValueFromIntOrPercent(mcp.Spec.MaxUnavailable, len(members), false)
	limit = max(limit, 1)
	for _, n := range unavailable {
		problems := problemsOf(n)
		state, fix := describeProblems(problems), c.nodeFix(n, problems[0])
		switch {
		case len(unavailable) >= limit:
			c.report(cluster.RefOf(n), fmt.Sprintf("%s. The MachineConfigPool %s may have only %s unavailable, so the upgrade will start on none of its nodes.",
				state, mcp.Name, phrase.Count(limit, "node")), fix)
		case problems[0].Reason == health.NotReady:
			c.report(cluster.RefOf(n), fmt.Sprintf("%s, so the upgrade will not finish on the MachineConfigPool %s.", state, mcp.Name), fix)
		default:
			c.reportAs(finding.Warning, cluster.RefOf(n), fmt.Sprintf("%s, so it takes up one of the %d nodes that the MachineConfigPool %s may have unavailable.",
				state, limit, mcp.Name), fix)
		}
	}
}
