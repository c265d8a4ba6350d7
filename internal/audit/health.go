package audit

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// InfraNodeUnhealthy finds the infra and storage nodes that cannot run pods.
var InfraNodeUnhealthy = finding.Rule{
	Name: "infra-node-unhealthy", Severity: finding.Warning, OffersCommands: true,
	Summary: "An infra node is not Ready, is under resource pressure or is cordoned outside an update, or its Machine has failed.",
	Explanation: "With three infra nodes, the loss of one is easy to miss. The components keep running, but have no spare node when " +
		"a second node fails or is upgraded. The rule covers every node that has the infra label or runs storage, and every failed " +
		"Machine that should have become such a node.\n\n" +
		"The rule does not report a cordon while the machine config operator updates the node. The finding is informational while " +
		"a node is joining the cluster, rebooting for an update, being deleted, or being drained by oc-infra.",
}

var activityClauses = map[health.Activity]string{
	health.Joining:  "it is still joining the cluster",
	health.Updating: "the machine config operator is updating it",
	health.Deleting: "it is being deleted",
	health.Draining: "oc-infra is draining it",
}

func checkNodeHealth(c *check) {
	allNodesRead := c.require(cluster.Nodes)
	c.require(cluster.Machines)
	inService := lists.Filter(c.nodes.infra, func(n *corev1.Node) bool { return health.InService(c.Snapshot, n) })
	for _, n := range c.NodesWhere(health.IsInfraOrStorage) {
		requireReadyCondition(c, n)
		problems := health.NodeProblems(c.Snapshot, n)
		if unexpected := lists.Filter(problems, func(p health.NodeProblem) bool { return p.During == "" }); len(unexpected) > 0 {
			remaining := ""
			if allNodesRead && cluster.IsInfra(n) {
				remaining = fmt.Sprintf(" That leaves %d of %s in service.", len(inService), phrase.Count(len(c.nodes.infra), "infra node"))
			}
			c.report(cluster.RefOf(n), nodeFix(c.auditContext, n, unexpected[0]), "%s.%s", describeProblems(unexpected), remaining)
		} else if len(problems) > 0 {
			reportExpectedProblem(c, n, problems[0])
		}
	}
	checkFailedMachines(c)
}

// reportExpectedProblem adds an informational finding for a problem that is part of a planned activity.
func reportExpectedProblem(c *check, n *corev1.Node, p health.NodeProblem) {
	if p.Reason == health.Cordoned && p.During == health.Updating {
		return // Every update cordons the node.
	}
	fix := advise("Wait for that to finish.")
	if p.During == health.Draining {
		fix = c.offering.ocInfraFix("If the oc infra run was interrupted, run it again. To see what is left to do, run:", "plan")
	}
	c.reportAs(finding.Info, cluster.RefOf(n), fix, "%s, because %s.", capitalize(p.Message), activityClauses[p.During])
}

func checkFailedMachines(c *check) {
	for _, m := range health.FailedMachinesWithoutNode(c.Snapshot) {
		fix := failedMachineFix(m)
		// A Machine that never had a node holds no data, so it is safe to delete.
		if m.Status.NodeRef == nil && cluster.MachineSetName(m) != "" {
			fix = advise("Fix the cause, then delete the Machine so that its MachineSet creates another:",
				finding.OC("delete", cluster.RefOf(m)))
		}
		c.report(cluster.RefOf(m), fix, "The Machine has failed%s, so its pool is missing a node.", health.FailureDetail(m))
	}
}

func requireReadyCondition(c *check, n *corev1.Node) {
	if cluster.NodeCondition(n, corev1.NodeReady) == nil {
		c.markUnchecked("node " + n.Name + " has no Ready condition")
	}
}

func describeProblems(problems []health.NodeProblem) string {
	messages := lists.Map(problems, func(p health.NodeProblem) string { return p.Message })
	return capitalize(strings.Join(shortenClauses(messages), "; "))
}

// nodeFix says what to do about a node's most severe problem.
func nodeFix(ctx *auditContext, n *corev1.Node, p health.NodeProblem) finding.Fix {
	describe := finding.OC("describe", cluster.RefOf(n))
	replaceOr := func(repair finding.Fix) finding.Fix {
		if replace := deadNodeFix(ctx, n); replace != nil {
			return ctx.offering.unlessManaged(replace.Or(repair))
		}
		return repair
	}
	switch p.Reason {
	case health.MachineFailed:
		return replaceOr(failedMachineFix(ctx.MachineOf(n)))
	case health.NotReady:
		return replaceOr(advise("Find out why the node is not Ready, and repair it:", describe))
	case health.NetworkUnavailable:
		return advise("Repair or replace the node:", describe)
	case health.Cordoned:
		if pool.ConfigStateOf(n).Failed() {
			return advise("Fix what the node's machineconfiguration annotations report. The update then uncordons the node:", describe)
		}
		return resolveUnless(uncordonObstacle(ctx, n), "Uncordon the node, unless someone is working on it.", oc("adm", "uncordon", n.Name))
	}
	return advise("Find out what is exhausting the node's resources, then free them or use larger nodes:", describe)
}

func failedMachineFix(machine cluster.Object) finding.Fix {
	return advise("A failed Machine does not recover. Find the cause, then replace the Machine:",
		finding.OC("describe", cluster.RefOf(machine)))
}
