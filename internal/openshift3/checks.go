package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

func checkTooFewInfraNodes(chk *check) {
	c := chk.cluster
	switch infra, uncertain := c.hosts.where(c.isInfra); {
	case len(infra) >= minInfraNodes:
	case len(uncertain) > 0:
		chk.markUnchecked(c.whyUnknown(uncertain[0], c.infraSelector))
	case len(infra) == 0:
		chk.report(wholeCluster, fmt.Sprintf("There is no infra node: no host has %s.", c.infraSelector), chk.missingHostsFix(planNodesFix))
	default:
		chk.report(wholeCluster, fmt.Sprintf("The cluster has only %s: %s. It needs %d to keep two routers running during a failure or an upgrade.",
			phrase.Count(len(infra), "infra node"), infra, minInfraNodes), planNodesFix)
	}
}

func checkSingleZone(chk *check) {
	c := chk.cluster
	infra, uncertain := c.hosts.where(c.isInfra)
	infraZones := infra.zones((*host).zone)
	allZones := c.hosts.zones((*host).zone).Delete("")
	switch {
	case len(uncertain) > 0:
		chk.markUnchecked(c.whyUnknown(uncertain[0], c.infraSelector))
	case infraZones.Has(""):
		chk.markUnchecked("not every infra node has a zone label")
	case len(infraZones) == 1 && len(allZones) > 1:
		chk.report(wholeCluster, fmt.Sprintf("Every infra node is in %s, although the cluster has hosts in %d zones.",
			infra[0].zone(), len(allZones)), planNodesFix)
	}
}

func checkPlacementUnschedulable(chk *check) {
	for _, comp := range chk.cluster.components {
		if comp.unknown != "" {
			chk.markUnchecked(comp.unknown)
			continue
		}
		if inventory.IsUnresolved(comp.replicas.Value) {
			chk.markUnchecked(comp.replicas.whyUnknown())
		}
		var problems []string
		var unschedulable hostList
		for _, p := range comp.placements {
			eligible := chk.cluster.eligibleHosts(p)
			problem := "The selector " + p.describe() + " matches no schedulable host."
			switch {
			case p.malformed:
				problems = append(problems, p.unknown+".")
				continue
			case len(eligible.hosts) >= comp.hostsNeeded():
				continue
			case eligible.unknown != "":
				chk.markUnchecked(eligible.unknown)
				continue
			case len(eligible.hosts) > 0:
				problem = fmt.Sprintf("Its %d replicas use host ports and need one host each, but it can run on only %s.",
					comp.hostsNeeded(), phrase.Count(len(eligible.hosts), "host"))
			case p.isEmpty():
				problem = "No host is schedulable."
			}
			problems = append(problems, problem)
			unschedulable = lists.AppendUnique(unschedulable, chk.unschedulableHosts(p.selector)...)
		}
		if len(problems) > 0 {
			chk.reportTooFewHosts(comp.ref(), strings.Join(slices.Compact(problems), " "), chk.componentFix(comp), unschedulable)
		}
	}
}

func checkComponentOffInfra(chk *check) {
	for _, comp := range chk.cluster.components {
		if comp.unknown != "" {
			chk.markUnchecked(comp.unknown)
			continue
		}
		var unsetVariables, problems []string
		for _, p := range comp.placements {
			switch eligible := chk.cluster.eligibleHosts(p); {
			case p.isEmpty():
				unsetVariables = append(unsetVariables, cmp.Or(p.variable, p.from.name))
			case comp.shard:
				chk.markUnchecked(p.unknown)
			case len(eligible.nonInfra) > 0:
				problems = append(problems, fmt.Sprintf("The selector %s lets it run outside the infra nodes, on %s.", p.describe(), eligible.nonInfra))
			default:
				chk.markUnchecked(eligible.unknown)
			}
		}
		if len(unsetVariables) > 0 {
			problems = append(problems, "It is not pinned to infra nodes, because there is no selector in "+phrase.List(unsetVariables)+".")
		}
		if len(problems) > 0 {
			chk.report(comp.ref(), strings.Join(slices.Compact(problems), " "), chk.componentFix(comp))
		}
	}
}

// infraOpenToApplications returns the infra hosts that the default node selector lets applications run on.
func (c *Cluster) infraOpenToApplications() (certain, uncertain hostList) {
	return c.hosts.where(func(h *host) tristate { return and(c.isInfra(h), h.canRun(c.defaultSelector)) })
}

func checkInfraNotIsolated(chk *check) {
	c := chk.cluster
	if !c.defaultSelector.from.defined && c.release.unknown != "" && !c.release.hasNodeGroups() {
		chk.markUnchecked(c.release.unknown + ", and before 3.9 there is no default node selector")
	}
	unprotected, uncertain := c.infraOpenToApplications()
	if len(uncertain) > 0 {
		chk.markUnchecked(c.whyUnknown(uncertain[0], c.defaultSelector))
	}
	message := "The default node selector " + c.defaultSelector.describe() + " matches the host, so applications can run there."
	if c.defaultSelector.isEmpty() {
		message = defaultSelectorVar + " sets no default node selector, so applications can run on the host."
	}
	for _, h := range unprotected {
		fix := planFix
		if h.hasRole(computeRole) == yes {
			fix = "To remove the host's compute role, name the host in `oc infra plan --nodes`, with the same --from."
		}
		chk.report(h.ref(), message, fix)
	}
}

func checkNoWorkersLeft(chk *check) {
	defaultSelector := chk.cluster.defaultSelector
	switch workers, uncertain := chk.cluster.hosts.where(func(h *host) tristate { return h.canRun(defaultSelector) }); {
	case defaultSelector.malformed:
		chk.report(wholeCluster, defaultSelector.unknown+".", "Correct the variable. A comment after an unquoted value is read as part of the value.")
	case len(workers) > 0:
	case len(uncertain) > 0:
		chk.markUnchecked(chk.cluster.whyUnknown(uncertain[0], defaultSelector))
	default:
		message := "The default node selector " + defaultSelector.describe() + " matches no schedulable host, so no application can run."
		if defaultSelector.isEmpty() {
			message = "No host is schedulable."
		}
		fix := chk.missingHostsFix("Keep or add a compute host, or correct " + defaultSelectorVar + ".")
		chk.reportTooFewHosts(wholeCluster, message, fix, chk.unschedulableHosts(defaultSelector))
	}
}
