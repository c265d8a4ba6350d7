package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

const (
	wantedInfra = 3

	planFix      = "`oc infra plan`, with the same --from, prints the lines to change."
	planNodesFix = "Name more hosts in `oc infra plan --nodes`, which prints what to change."
)

var wholeCluster = cluster.Infrastructures.Ref("", "cluster")

var (
	// nodeChecks need only the hosts, and inventoryChecks the inventory's settings too.
	nodeChecks = map[string]func(*check){
		audit.TooFewInfraNodes.Name: tooFewInfraNodes,
		audit.SingleZone.Name:       singleZone,
	}
	inventoryChecks = map[string]func(*check){
		audit.PlacementUnschedulable.Name: placementUnschedulable,
		audit.ComponentOffInfra.Name:      componentOffInfra,
		audit.InfraNotIsolated.Name:       infraNotIsolated,
		audit.NoWorkersLeft.Name:          noWorkersLeft,
		NodeGroupInvalid.Name:             nodeGroupInvalid,
		WrongNodeScheme.Name:              wrongNodeScheme,
	}
	// needPods are the rules that would apply, given more than an inventory or a list of nodes shows.
	needPods = []string{audit.AppOnInfra.Name, audit.AgentShutOut.Name, audit.Undersized.Name}
)

// Audit checks the rules that can be checked. It lists every other rule as unchecked, so that none seems to have passed.
func (c *Cluster) Audit() audit.Report {
	report := audit.Report{Findings: []finding.Finding{}, Unchecked: []finding.Unchecked{}}
	for _, rule := range slices.Concat(audit.Rules(), Rules()) {
		k := &check{Cluster: c, rule: rule}
		switch name := rule.Name; {
		case audit.NeedsTargetVersion(name): // It runs only for an upgrade.
		case nodeChecks[name] != nil:
			k.run(nodeChecks[name])
		case inventoryChecks[name] != nil && c.Declared():
			k.run(inventoryChecks[name])
		case inventoryChecks[name] != nil:
			k.skip("a list of nodes does not show selectors or node groups: audit the cluster's inventory")
		case slices.Contains(needPods, name):
			k.skip(c.unseen())
		default:
			k.skip("only for OpenShift 4")
		}
		report.Findings = append(report.Findings, k.findings...)
		if len(k.gaps) > 0 {
			report.Unchecked = append(report.Unchecked, finding.Unchecked{Rule: rule.Name, Reason: phrase.Some(k.gaps)})
		}
	}
	slices.SortStableFunc(report.Findings, finding.Compare)
	slices.SortFunc(report.Unchecked, func(a, b finding.Unchecked) int { return cmp.Compare(a.Rule, b.Rule) })
	return report
}

// check is one rule being checked.
type check struct {
	*Cluster
	rule     finding.Rule
	findings []finding.Finding
	gaps     []string
}

func (k *check) run(rule func(*check)) {
	rule(k)
	if k.Declared() && len(k.inv.Encrypted) > 0 {
		k.skip("what is encrypted in " + phrase.Some(k.inv.Encrypted) + " may override any variable")
	}
}

func (k *check) report(object cluster.Ref, message, fix string) {
	k.findings = append(k.findings, k.rule.On(object, message, finding.Advice(fix)))
}

// hostsFix returns a fix for too few hosts, unless some may only seem to lack a role because they have no node group.
func (c *Cluster) hostsFix(fix string) string {
	if !c.Declared() || !c.usesGroups() {
		return fix
	}
	ungrouped := filter.Where(c.hosts, func(h *host) bool { return h.member && !c.variableOf(h.Name, groupNameVar).defined })
	if len(ungrouped) == 0 {
		return fix
	}
	return "First give " + phrase.Some(phrase.Names(ungrouped)) + " a node group, as " + NodeGroupInvalid.Name + " says."
}

func (k *check) skip(reason string) {
	if reason != "" && !slices.Contains(k.gaps, reason) {
		k.gaps = append(k.gaps, reason)
	}
}

func tooFewInfraNodes(k *check) {
	switch infra, unsure := k.where(k.isInfra); {
	case len(infra) >= wantedInfra:
	case len(unsure) > 0:
		k.skip(k.doubt(unsure[0], k.infra))
	case len(infra) == 0:
		k.report(wholeCluster, fmt.Sprintf("There is no infra node: no host has %s.", k.infra.Set), k.hostsFix(planNodesFix))
	default:
		k.report(wholeCluster, fmt.Sprintf("It has only %s: %s. It takes %d to keep two routers through a failure or an upgrade.",
			phrase.Count(len(infra), "infra node"), phrase.List(phrase.Names(infra)), wantedInfra), planNodesFix)
	}
}

func singleZone(k *check) {
	infra, unsure := k.where(k.isInfra)
	zones := func(hosts []*host) sets.Set[string] {
		found := sets.New[string]()
		for _, h := range hosts {
			found.Insert(h.zone())
		}
		return found
	}
	switch theirs, others := zones(infra), zones(k.hosts).Delete(""); {
	case len(unsure) > 0:
		k.skip(k.doubt(unsure[0], k.infra))
	case theirs.Has(""):
		k.skip("not every infra node has a zone label")
	case len(theirs) == 1 && len(others) > 1:
		k.report(wholeCluster, fmt.Sprintf("Every infra node is in %s, of the %d zones that it has hosts in.", infra[0].zone(), len(others)), planNodesFix)
	}
}

func placementUnschedulable(k *check) {
	for _, comp := range k.components {
		if comp.unknown != "" {
			k.skip(comp.unknown)
			continue
		}
		wanted, _ := strconv.Atoi(comp.replicas.text())
		if inventory.IsUnresolved(comp.replicas.Value) {
			k.skip(comp.replicas.hidden())
		}
		var faults []string
		var closed []*host
		for _, p := range comp.parts {
			l := k.land(p)
			if !p.malformed && l.unknown == "" && len(l.hosts) < max(wanted, 1) {
				closed = filter.AppendNew(closed, k.unschedulable(p.selector)...)
			}
			switch {
			case p.malformed:
				faults = append(faults, p.unknown+".")
			case len(l.hosts) >= max(wanted, 1):
			case l.unknown != "":
				k.skip(l.unknown)
			case len(l.hosts) > 0:
				faults = append(faults, fmt.Sprintf("Its %d replicas need a host each for their ports, and it can land on only %s.", wanted, phrase.Count(len(l.hosts), "host")))
			case p.open():
				faults = append(faults, "No host is schedulable.")
			default:
				faults = append(faults, "The selector "+p.describe()+" matches no schedulable host.")
			}
		}
		if len(faults) > 0 {
			message, fix := k.withUnschedulable(closed, strings.Join(slices.Compact(faults), " "), k.componentFix(comp))
			k.report(comp.ref(), message, fix)
		}
	}
}

// unschedulable returns the nodes that a selector matches, but that take no pods.
func (c *Cluster) unschedulable(s selector) []*host {
	return filter.Where(c.hosts, func(h *host) bool { return h.member && h.schedulable == no && h.matches(s) == yes })
}

// withUnschedulable adds to a finding that some hosts would do if they were schedulable.
func (c *Cluster) withUnschedulable(hosts []*host, message, fix string) (string, string) {
	if len(hosts) == 0 {
		return message, fix
	}
	names, verbs := phrase.Some(phrase.Names(hosts)), " matches, but is"
	if len(hosts) > 1 {
		verbs = " match, but are"
	}
	message += " " + names + verbs + " unschedulable"
	if c.release < roleRelease && slices.ContainsFunc(hosts, func(h *host) bool { return h.master }) {
		message += ", as a master is by default before 3.9"
	}
	return message + ".", "Set " + schedulableVar + "=true on " + names + ". Or " + strings.ToLower(fix[:1]) + fix[1:]
}

func (k *check) componentFix(comp component) string {
	infra, _ := k.where(func(h *host) answer { return min(h.schedulable, k.isInfra(h)) })
	switch wanted, _ := strconv.Atoi(comp.replicas.text()); {
	case comp.shard:
		return "Correct its entry in " + routersVar + ", or label hosts to match it."
	case len(infra) < max(wanted, 1):
		return k.hostsFix(planNodesFix)
	}
	return planFix
}

func componentOffInfra(k *check) {
	for _, comp := range k.components {
		if comp.unknown != "" {
			k.skip(comp.unknown)
			continue
		}
		var unset, faults []string
		for _, p := range comp.parts {
			switch l := k.land(p); {
			case p.open():
				unset = append(unset, cmp.Or(p.variable, p.from.name))
			case comp.shard:
				k.skip(p.unknown)
			case len(l.outside) > 0:
				faults = append(faults, fmt.Sprintf("The selector %s lets it land outside the infra nodes, on %s.", p.describe(), phrase.Some(phrase.Names(l.outside))))
			default:
				k.skip(l.unknown)
			}
		}
		if len(unset) > 0 {
			faults = append(faults, "Nothing pins it to infra nodes: there is no selector in "+phrase.List(unset)+".")
		}
		if len(faults) > 0 {
			k.report(comp.ref(), strings.Join(slices.Compact(faults), " "), k.componentFix(comp))
		}
	}
}

// exposed returns the infra hosts on which applications can land, and those on which they may.
func (c *Cluster) exposed() (certain, possible []*host) {
	return c.where(func(h *host) answer { return min(c.isInfra(h), h.takes(c.applications)) })
}

func infraNotIsolated(k *check) {
	if !k.applications.from.defined && k.releaseUnknown != "" && !k.usesGroups() {
		k.skip(k.releaseUnknown + ", and before 3.9 there is no default node selector")
	}
	exposed, unsure := k.exposed()
	if len(unsure) > 0 {
		k.skip(k.doubt(unsure[0], k.applications))
	}
	message := "The default node selector " + k.applications.describe() + " matches it, so applications can run there."
	if k.applications.open() {
		message = applicationsVar + " gives no default node selector, so applications can run there."
	}
	for _, h := range exposed {
		fix := planFix
		if h.has(computeRole, "true") == yes {
			fix = "Take its compute role away: name it in `oc infra plan --nodes`, with the same --from."
		}
		k.report(h.ref(), message, fix)
	}
}

func noWorkersLeft(k *check) {
	const fix = "Keep or add a compute host, or correct " + applicationsVar + "."
	switch hosts, unsure := k.where(func(h *host) answer { return h.takes(k.applications) }); {
	case k.applications.malformed:
		k.report(wholeCluster, k.applications.unknown+".", "Correct it. A comment after a value that has no quotes is part of that value.")
	case len(hosts) > 0:
	case len(unsure) > 0:
		k.skip(k.doubt(unsure[0], k.applications))
	default:
		message := "The default node selector " + k.applications.describe() + " matches no schedulable host, so no application can run."
		if k.applications.open() {
			message = "No host is schedulable."
		}
		message, fix := k.withUnschedulable(k.unschedulable(k.applications), message, k.hostsFix(fix))
		k.report(wholeCluster, message, fix)
	}
}
