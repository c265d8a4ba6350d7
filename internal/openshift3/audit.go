package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
)

const (
	minInfraNodes = 3

	planFix      = "Run `oc infra plan` with the same --from. It prints the lines to change."
	planNodesFix = "Name more hosts in `oc infra plan --nodes`. It prints the lines to change."
)

// wholeCluster is the object of a finding that concerns no single host or component.
var wholeCluster = cluster.Infrastructures.Ref("", "cluster")

var (
	// nodeChecks need only the hosts.
	nodeChecks = map[string]func(*check){
		audit.TooFewInfraNodes.Name: checkTooFewInfraNodes,
		audit.SingleZone.Name:       checkSingleZone,
	}
	// inventoryChecks also need the inventory's variables.
	inventoryChecks = map[string]func(*check){
		audit.PlacementUnschedulable.Name: checkPlacementUnschedulable,
		audit.ComponentOffInfra.Name:      checkComponentOffInfra,
		audit.InfraNotIsolated.Name:       checkInfraNotIsolated,
		audit.NoWorkersLeft.Name:          checkNoWorkersLeft,
		nodeGroupInvalidRule.Name:         checkNodeGroupInvalid,
		wrongNodeSchemeRule.Name:          checkWrongNodeScheme,
	}
	// rulesNeedingPods apply to OpenShift 3, but cannot be checked because its pods are never read.
	rulesNeedingPods = []string{audit.AppOnInfra.Name, audit.AgentShutOut.Name, audit.Undersized.Name}
)

// Audit checks the rules that apply to OpenShift 3 and that the input can answer. It lists every other rule as unchecked, so
// that the rule does not seem to have passed.
func (c *Cluster) Audit() *result.Audit {
	report := &result.Audit{Overview: c.Overview(), Warnings: c.Warnings(), Survival: []audit.Survival{}}
	report.Findings = []finding.Finding{}
	report.Unchecked = []finding.Unchecked{}
	report.NodeUIDs = lists.Map(c.hosts, (*host).GetUID)
	for _, rule := range slices.Concat(audit.Rules(), Rules()) {
		chk := &check{cluster: c, rule: rule}
		switch name := rule.Name; {
		case audit.NeedsTargetVersion(name):
			continue
		case nodeChecks[name] != nil:
			chk.run(nodeChecks[name])
		case inventoryChecks[name] != nil && c.hasInventory():
			chk.run(inventoryChecks[name])
		case inventoryChecks[name] != nil:
			chk.markUnchecked("a list of nodes does not show selectors or node groups: audit the cluster's inventory")
		case slices.Contains(rulesNeedingPods, name):
			chk.markUnchecked(report.PodsUnseen)
		default:
			chk.markUnchecked("only for OpenShift 4")
		}
		report.Rules = append(report.Rules, rule)
		report.Findings = append(report.Findings, chk.findings...)
		if len(chk.uncheckedReasons) > 0 {
			report.Unchecked = append(report.Unchecked, finding.Unchecked{Rule: rule.Name, Reason: phrase.ShortList(chk.uncheckedReasons)})
		}
	}
	slices.SortStableFunc(report.Findings, finding.Compare)
	slices.SortFunc(report.Unchecked, func(report, b finding.Unchecked) int { return cmp.Compare(report.Rule, b.Rule) })
	return report
}

// check collects the outcome of one rule.
type check struct {
	cluster  *Cluster
	rule     finding.Rule
	findings []finding.Finding
	// uncheckedReasons say why the rule could not be checked in full.
	uncheckedReasons []string
}

func (chk *check) run(rule func(*check)) {
	rule(chk)
	if vars := chk.cluster.vars; vars != nil && len(vars.inventory.Encrypted) > 0 {
		chk.markUnchecked("the encrypted content of " + phrase.ShortList(vars.inventory.Encrypted) + " may override any variable")
	}
}

func (chk *check) report(object cluster.Ref, message, fix string) {
	chk.findings = append(chk.findings, chk.rule.On(object, message, finding.Advice(fix)))
}

// markUnchecked records why the rule could not be checked in full. It ignores an empty reason.
func (chk *check) markUnchecked(reason string) {
	if reason != "" {
		chk.uncheckedReasons = lists.AppendUnique(chk.uncheckedReasons, reason)
	}
}

// reportTooFewHosts reports a finding, and names any hosts that would help if they were schedulable.
func (chk *check) reportTooFewHosts(object cluster.Ref, message, fix string, unschedulable hostList) {
	if len(unschedulable) > 0 {
		verb := phrase.Plural(len(unschedulable), "matches, but is", "match, but are")
		message += fmt.Sprintf(" %s %s unschedulable", unschedulable, verb)
		if !chk.cluster.release.hasRoleLabels() && slices.ContainsFunc(unschedulable, func(h *host) bool { return h.master }) {
			message += ", as a master is by default before 3.9"
		}
		message += "."
		fix = fmt.Sprintf("Set %s=true on %s. Or %s", schedulableVar, unschedulable, strings.ToLower(fix[:1])+fix[1:])
	}
	chk.report(object, message, fix)
}

func (chk *check) unschedulableHosts(s selector) hostList {
	return lists.Filter(chk.cluster.hosts, func(h *host) bool { return h.inNodesGroup && h.schedulable == no && h.matches(s) == yes })
}

// missingHostsFix returns the fix for too few hosts of some role. That is the given fix, unless some hosts have no node group
// and therefore no role. Those hosts must get a group first.
func (chk *check) missingHostsFix(fix string) string {
	c := chk.cluster
	if !c.hasInventory() || !c.release.hasNodeGroups() {
		return fix
	}
	ungrouped := hostList(lists.Filter(c.hosts, func(h *host) bool { return h.inNodesGroup && !c.vars.ofHost(h.Name, groupNameVar).defined }))
	if len(ungrouped) == 0 {
		return fix
	}
	return fmt.Sprintf("First give %s a node group, as the rule %s describes.", ungrouped, nodeGroupInvalidRule.Name)
}

func (chk *check) componentFix(comp component) string {
	infra, _ := chk.cluster.hosts.where(func(h *host) tristate { return and(h.schedulable, chk.cluster.isInfra(h)) })
	switch {
	case comp.shard:
		return "Correct the router's entry in " + routersVar + ", or label hosts to match its selector."
	case len(infra) < comp.hostsNeeded():
		return chk.missingHostsFix(planNodesFix)
	}
	return planFix
}
