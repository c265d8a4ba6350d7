package audit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/health"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// healthRules check whether the nodes and components work. An error blocks a plan, so a state that a plan may pass through
// or cure is at most a warning.
var healthRules = []rule{
	{InfraNodeUnhealthy, infraNodeUnhealthy},
	{ComponentUnavailable, componentUnavailable},
	{ReplicasShareNode, replicasShareNode},
	{MachineConfigPoolUnhealthy, machineConfigPoolUnhealthy},
	{MachineConfigPoolIncomplete, machineConfigPoolIncomplete},
	{LoadBalancerNoBackend, loadBalancerNoBackend},
	{RegistryStorageRefused, registryStorageRefused},
	{UpgradeBlocked, upgradeBlocked},
}

// IsHealthRule reports whether the named rule is about whether the nodes and components work.
func IsHealthRule(name string) bool {
	return slices.ContainsFunc(healthRules, func(r rule) bool { return r.Name == name })
}

// NeedsTargetVersion reports whether the named rule runs only for an upgrade.
func NeedsTargetVersion(name string) bool {
	return name == DrainBlocked.Name || name == UpgradeBlocked.Name
}

// Health returns the part of the report that the health rules made.
func (r Report) Health() Report {
	return Report{
		Findings:  slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return !IsHealthRule(f.Rule) }),
		Unchecked: slices.DeleteFunc(slices.Clone(r.Unchecked), func(u finding.Unchecked) bool { return !IsHealthRule(u.Rule) }),
	}
}

// InfraNodeUnhealthy finds the infra and storage nodes that cannot run pods.
var InfraNodeUnhealthy = finding.Rule{
	Name: "infra-node-unhealthy", Severity: finding.Warning,
	Summary: "An infra node is not Ready, is under pressure or is cordoned outside an update, or its Machine has failed.",
	Explanation: "A pool of three nodes hides the loss of one: the components keep running, but have nowhere to go when a second " +
		"node fails or is upgraded. The rule covers every node that has the infra label or runs storage, and a failed Machine " +
		"that should have become one.\n\n" +
		"A cordon is expected while the machine config operator updates the node. It is only an info while a node joins, " +
		"reboots for an update, is being deleted, or is being drained by oc-infra.",
}

var activityPhrases = map[health.Activity]string{
	health.Joining:  "it is still joining the cluster",
	health.Updating: "the machine config operator is updating it",
	health.Deleting: "it is being deleted",
	health.Draining: "oc-infra is draining it",
}

func infraNodeUnhealthy(c *check) {
	seesNodes := c.sees(cluster.Nodes)
	c.sees(cluster.Machines)
	for _, n := range filter.Where(c.nodes, health.IsWatched) {
		c.seesStatus(n)
		problems := health.NodeProblems(c.Snapshot, n)
		if unexpected := filter.Where(problems, isUnexpected); len(unexpected) > 0 {
			message := describeProblems(unexpected) + "."
			if seesNodes && cluster.IsInfra(n) {
				message += fmt.Sprintf(" That leaves %d of %s in service.", len(filter.Where(c.infra, c.inService)), phrase.Count(len(c.infra), "infra node"))
			}
			c.report(cluster.RefOf(n), message, c.nodeFix(n, unexpected[0]))
		} else if len(problems) > 0 && (problems[0].Reason != health.Cordoned || problems[0].During != health.Updating) {
			fix := "Wait for that to finish."
			if problems[0].During == health.Draining {
				fix = c.byTool("If that run was interrupted, run it again. A plan shows what is left:", "plan")
			}
			c.reportAs(finding.Info, cluster.RefOf(n), fmt.Sprintf("%s, because %s.", describeProblems(problems[:1]), activityPhrases[problems[0].During]), fix)
		}
	}
	for _, m := range health.FailedWithoutNode(c.Snapshot) {
		fix := failedMachineFix(m)
		// A Machine that never had a node holds no data.
		if m.Status.NodeRef == nil && cluster.MachineSetName(m) != "" {
			fix = lines("Remove the cause, then delete the Machine, so that its MachineSet creates another:", ocOn("delete", cluster.RefOf(m)))
		}
		c.report(cluster.RefOf(m), "It has failed"+health.Failure(m)+", so its pool is a node short.", fix)
	}
}

// seesStatus lists the rule as unchecked for a node that does not say whether it is Ready.
func (c *check) seesStatus(n *corev1.Node) {
	if cluster.NodeCondition(n, corev1.NodeReady) == nil {
		c.skip("node " + n.Name + " has no Ready condition")
	}
}

func isUnexpected(p health.NodeProblem) bool { return p.During == "" }

func (s *subject) inService(n *corev1.Node) bool { return len(health.NodeProblems(s.Snapshot, n)) == 0 }

func describeProblems(problems []health.NodeProblem) string {
	var clauses []string
	for _, p := range problems {
		clauses = append(clauses, p.Message)
	}
	return capital(joinSome(clauses, "; "))
}

// nodeFix never suggests deleting a node's Machine: the node may hold data.
func (s *subject) nodeFix(n *corev1.Node, p health.NodeProblem) string {
	describe := ocOn("describe", cluster.RefOf(n))
	switch p.Reason {
	case health.MachineFailed:
		return failedMachineFix(s.MachineOf(n))
	case health.NotReady, health.NetworkUnavailable:
		return lines("Repair or replace the node:", describe)
	case health.Cordoned:
		if pool.ConfigStateOf(n).Failed() {
			return lines("Correct what the node's machineconfiguration annotations report. The update then uncordons it:", describe)
		}
		return lines("If nobody is working on the node:", oc("adm", "uncordon", n.Name))
	}
	return lines("Find what uses up the node, and free it or use larger nodes:", describe)
}

func failedMachineFix(machine cluster.Object) string {
	return lines("A failed Machine does not recover. Find the cause, and replace the Machine:", ocOn("describe", cluster.RefOf(machine)))
}
