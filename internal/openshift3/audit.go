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
	"github.com/infranodes/oc-infra/internal/source/inventory"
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
		audit.TooFewInfraNodes.Name: tooFewInfraNodes,
		audit.SingleZone.Name:       singleZone,
	}
	// inventoryChecks also need the inventory's variables.
	inventoryChecks = map[string]func(*check){
		audit.PlacementUnschedulable.Name: placementUnschedulable,
		audit.ComponentOffInfra.Name:      componentOffInfra,
		audit.InfraNotIsolated.Name:       infraNotIsolated,
		audit.NoWorkersLeft.Name:          noWorkersLeft,
		nodeGroupInvalidRule.Name:         nodeGroupInvalid,
		wrongNodeSchemeRule.Name:          wrongNodeScheme,
	}
	// rulesNeedingPods apply to OpenShift 3, but cannot be checked because its pods are never read.
	rulesNeedingPods = []string{audit.AppOnInfra.Name, audit.AgentShutOut.Name, audit.Undersized.Name}
)

// Audit checks the rules that can be checked. It lists every other rule as unchecked, so that none seems to have passed.
func (c *Cluster) Audit() *result.Audit {
	a := &result.Audit{Overview: c.Overview(), Warnings: c.Warnings(), Survival: []audit.Survival{}}
	a.Findings, a.Unchecked = []finding.Finding{}, []finding.Unchecked{}
	a.NodeUIDs = lists.Map(c.hosts, (*host).GetUID)
	for _, rule := range slices.Concat(audit.Rules(), Rules()) {
		k := &check{cluster: c, rule: rule}
		switch name := rule.Name; {
		case audit.NeedsTargetVersion(name):
			continue
		case nodeChecks[name] != nil:
			k.run(nodeChecks[name])
		case inventoryChecks[name] != nil && c.hasInventory():
			k.run(inventoryChecks[name])
		case inventoryChecks[name] != nil:
			k.unchecked("a list of nodes does not show selectors or node groups: audit the cluster's inventory")
		case slices.Contains(rulesNeedingPods, name):
			k.unchecked(a.PodsUnseen)
		default:
			k.unchecked("only for OpenShift 4")
		}
		a.Rules, a.Findings = append(a.Rules, rule), append(a.Findings, k.findings...)
		if len(k.reasons) > 0 {
			a.Unchecked = append(a.Unchecked, finding.Unchecked{Rule: rule.Name, Reason: phrase.ShortList(k.reasons)})
		}
	}
	slices.SortStableFunc(a.Findings, finding.Compare)
	slices.SortFunc(a.Unchecked, func(a, b finding.Unchecked) int { return cmp.Compare(a.Rule, b.Rule) })
	return a
}

// check collects the outcome of one rule.
type check struct {
	cluster  *Cluster
	rule     finding.Rule
	findings []finding.Finding
	// reasons say why the rule could not be checked in full.
	reasons []string
}

func (k *check) run(rule func(*check)) {
	rule(k)
	if vars := k.cluster.vars; vars != nil && len(vars.inventory.Encrypted) > 0 {
		k.unchecked("the encrypted content of " + phrase.ShortList(vars.inventory.Encrypted) + " may override any variable")
	}
}

func (k *check) report(object cluster.Ref, message, fix string) {
	k.findings = append(k.findings, k.rule.On(object, message, finding.Advice(fix)))
}

// unchecked records why the rule could not be checked in full. It ignores an empty reason.
func (k *check) unchecked(reason string) {
	if reason != "" {
		k.reasons = lists.AppendUnique(k.reasons, reason)
	}
}

// reportTooFewHosts reports a finding, and names any hosts that would help if they were schedulable.
func (k *check) reportTooFewHosts(object cluster.Ref, message, fix string, unschedulable hostList) {
	if len(unschedulable) > 0 {
		verb := phrase.Plural(len(unschedulable), "matches, but is", "match, but are")
		message += fmt.Sprintf(" %s %s unschedulable", unschedulable, verb)
		if !k.cluster.release.hasRoleLabels() && slices.ContainsFunc(unschedulable, func(h *host) bool { return h.master }) {
			message += ", as a master is by default before 3.9"
		}
		message += "."
		fix = fmt.Sprintf("Set %s=true on %s. Or %s", schedulableVar, unschedulable, strings.ToLower(fix[:1])+fix[1:])
	}
	k.report(object, message, fix)
}

func (k *check) unschedulableHosts(s selector) hostList {
	return lists.Filter(k.cluster.hosts, func(h *host) bool { return h.inNodesGroup && h.schedulable == no && h.matches(s) == yes })
}

// missingHostsFix returns the given fix for too few hosts of a role, unless some hosts have no node group. Those hosts
// have no role at all, so giving them a group comes first.
func (k *check) missingHostsFix(fix string) string {
	c := k.cluster
	if !c.hasInventory() || !c.release.hasNodeGroups() {
		return fix
	}
	ungrouped, _ := c.hosts.where(func(h *host) tristate { return known(h.inNodesGroup && !c.vars.ofHost(h.Name, groupNameVar).defined) })
	if len(ungrouped) == 0 {
		return fix
	}
	return fmt.Sprintf("First give %s a node group, as %s says.", ungrouped, nodeGroupInvalidRule.Name)
}

func (k *check) componentFix(comp component) string {
	infra, _ := k.cluster.hosts.where(func(h *host) tristate { return min(h.schedulable, k.cluster.isInfra(h)) })
	switch {
	case comp.shard:
		return "Correct the router's entry in " + routersVar + ", or label hosts to match its selector."
	case len(infra) < comp.hostsNeeded():
		return k.missingHostsFix(planNodesFix)
	}
	return planFix
}

func tooFewInfraNodes(k *check) {
	c := k.cluster
	switch infra, possible := c.hosts.where(c.isInfra); {
	case len(infra) >= minInfraNodes:
	case len(possible) > 0:
		k.unchecked(c.whyUnknown(possible[0], c.infraSelector))
	case len(infra) == 0:
		k.report(wholeCluster, fmt.Sprintf("There is no infra node: no host has %s.", c.infraSelector), k.missingHostsFix(planNodesFix))
	default:
		k.report(wholeCluster, fmt.Sprintf("The cluster has only %s: %s. It needs %d to keep two routers running during a failure or an upgrade.",
			phrase.Count(len(infra), "infra node"), infra, minInfraNodes), planNodesFix)
	}
}

func singleZone(k *check) {
	c := k.cluster
	infra, possible := c.hosts.where(c.isInfra)
	switch infraZones, allZones := infra.zones((*host).zone), c.hosts.zones((*host).zone).Delete(""); {
	case len(possible) > 0:
		k.unchecked(c.whyUnknown(possible[0], c.infraSelector))
	case infraZones.Has(""):
		k.unchecked("not every infra node has a zone label")
	case len(infraZones) == 1 && len(allZones) > 1:
		k.report(wholeCluster, fmt.Sprintf("Every infra node is in %s, although the cluster has hosts in %d zones.",
			infra[0].zone(), len(allZones)), planNodesFix)
	}
}

func placementUnschedulable(k *check) {
	for _, comp := range k.cluster.components {
		if comp.unknown != "" {
			k.unchecked(comp.unknown)
			continue
		}
		if inventory.IsUnresolved(comp.replicas.Value) {
			k.unchecked(comp.replicas.whyUnknown())
		}
		var problems []string
		var unschedulable hostList
		for _, p := range comp.placements {
			eligible := k.cluster.eligibleHosts(p)
			problem := "The selector " + p.describe() + " matches no schedulable host."
			switch {
			case p.malformed:
				problems = append(problems, p.unknown+".")
				continue
			case len(eligible.hosts) >= comp.hostsNeeded():
				continue
			case eligible.unknown != "":
				k.unchecked(eligible.unknown)
				continue
			case len(eligible.hosts) > 0:
				problem = fmt.Sprintf("Its %d replicas use host ports and need one host each, but it can run on only %s.",
					comp.hostsNeeded(), phrase.Count(len(eligible.hosts), "host"))
			case p.isEmpty():
				problem = "No host is schedulable."
			}
			problems = append(problems, problem)
			unschedulable = lists.AppendUnique(unschedulable, k.unschedulableHosts(p.selector)...)
		}
		if len(problems) > 0 {
			k.reportTooFewHosts(comp.ref(), strings.Join(slices.Compact(problems), " "), k.componentFix(comp), unschedulable)
		}
	}
}

func componentOffInfra(k *check) {
	for _, comp := range k.cluster.components {
		if comp.unknown != "" {
			k.unchecked(comp.unknown)
			continue
		}
		var unset, problems []string
		for _, p := range comp.placements {
			switch eligible := k.cluster.eligibleHosts(p); {
			case p.isEmpty():
				unset = append(unset, cmp.Or(p.variable, p.from.name))
			case comp.shard:
				k.unchecked(p.unknown)
			case len(eligible.nonInfra) > 0:
				problems = append(problems, fmt.Sprintf("The selector %s lets it run outside the infra nodes, on %s.", p.describe(), eligible.nonInfra))
			default:
				k.unchecked(eligible.unknown)
			}
		}
		if len(unset) > 0 {
			problems = append(problems, "It is not pinned to infra nodes, because there is no selector in "+phrase.List(unset)+".")
		}
		if len(problems) > 0 {
			k.report(comp.ref(), strings.Join(slices.Compact(problems), " "), k.componentFix(comp))
		}
	}
}

// infraOpenToApplications returns the infra hosts that the default node selector lets applications run on.
func (c *Cluster) infraOpenToApplications() (certain, possible hostList) {
	return c.hosts.where(func(h *host) tristate { return min(c.isInfra(h), h.canRun(c.defaultSelector)) })
}

func infraNotIsolated(k *check) {
	c := k.cluster
	if !c.defaultSelector.from.defined && c.release.unknown != "" && !c.release.hasNodeGroups() {
		k.unchecked(c.release.unknown + ", and before 3.9 there is no default node selector")
	}
	open, possible := c.infraOpenToApplications()
	if len(possible) > 0 {
		k.unchecked(c.whyUnknown(possible[0], c.defaultSelector))
	}
	message := "The default node selector " + c.defaultSelector.describe() + " matches the host, so applications can run there."
	if c.defaultSelector.isEmpty() {
		message = defaultSelectorVar + " sets no default node selector, so applications can run on the host."
	}
	for _, h := range open {
		fix := planFix
		if h.hasRole(computeRole) == yes {
			fix = "To remove the host's compute role, name the host in `oc infra plan --nodes`, with the same --from."
		}
		k.report(h.ref(), message, fix)
	}
}

func noWorkersLeft(k *check) {
	s := k.cluster.defaultSelector
	switch workers, possible := k.cluster.hosts.where(func(h *host) tristate { return h.canRun(s) }); {
	case s.malformed:
		k.report(wholeCluster, s.unknown+".", "Correct the variable. A comment after an unquoted value is read as part of the value.")
	case len(workers) > 0:
	case len(possible) > 0:
		k.unchecked(k.cluster.whyUnknown(possible[0], s))
	default:
		message := "The default node selector " + s.describe() + " matches no schedulable host, so no application can run."
		if s.isEmpty() {
			message = "No host is schedulable."
		}
		fix := k.missingHostsFix("Keep or add a compute host, or correct " + defaultSelectorVar + ".")
		k.reportTooFewHosts(wholeCluster, message, fix, k.unschedulableHosts(s))
	}
}
