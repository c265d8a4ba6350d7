package openshift3

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// nodeGroupInvalidRule follows the installer's roles/lib_utils/action_plugins/node_group_checks.py.
var nodeGroupInvalidRule = finding.Rule{
	Name: "node-group-invalid", Severity: finding.Error,
	Summary: "In an inventory for OpenShift 3.10 or 3.11, a node group is missing, undefined or malformed.",
	Explanation: "From 3.10, every host in `[nodes]` needs an `openshift_node_group_name` that names an entry of " +
		"`openshift_node_groups`, and gets its labels from that entry. Setting `openshift_node_groups` replaces all the " +
		"default groups, so a host that still names a default group has no group.\n\n" +
		"The installer also refuses a list that has a name twice, labels that are not a list, or no group with the master " +
		"or the infra role. The installer does not check that any host is in the infra group. The rule too-few-infra-nodes does.",
}

// wrongNodeSchemeRule follows the installer's roles/lib_utils/action_plugins/sanity_checks.py.
var wrongNodeSchemeRule = finding.Rule{
	Name: "wrong-node-scheme", Severity: finding.Error,
	Summary: "An OpenShift 3 inventory sets a host's role with a variable that its release does not read.",
	Explanation: "Up to 3.9, a host gets its labels from the dictionary `openshift_node_labels`, and " +
		"`openshift_node_group_name` is ignored. From 3.10 it gets them from its node group, and 3.11 refuses an inventory " +
		"that still has `openshift_node_labels`. With the wrong variable, a host does not become the infra node it was meant to be.\n\n" +
		"The finding is only a warning if the host has both variables and the installer may ignore the wrong one. The release " +
		"is read from `openshift_release`, `openshift_image_tag`, `openshift_pkg_version` or `openshift_version`.",
}

// Rules returns the rules that apply only to OpenShift 3.
func Rules() []finding.Rule { return []finding.Rule{nodeGroupInvalidRule, wrongNodeSchemeRule} }

func checkNodeGroupInvalid(chk *check) {
	c := chk.cluster
	groups := c.groups
	if !c.release.hasNodeGroups() {
		chk.markUnchecked(c.release.unknown)
		return
	}
	if groups.incomplete {
		chk.markUnchecked(groups.from.whyUnknown())
	}
	for _, h := range c.hosts {
		fix := groups.fixFor(h, c.hosts)
		switch v := c.vars.ofHost(h.Name, groupNameVar); {
		case !h.inNodesGroup:
		case inventory.IsUnresolved(v.Value):
			chk.markUnchecked(v.whyUnknown())
		case v.text() == "":
			chk.report(h.ref(), "The host has no "+groupNameVar+", so the installer stops.", fix)
		case groups.named(v.text()) != nil, groups.incomplete:
		case groups.from.defined:
			chk.report(h.ref(), fmt.Sprintf("Its node group %s is not in %s, which replaces the default groups.", v.text(), groups.from), fix)
		default:
			chk.report(h.ref(), fmt.Sprintf("Its node group %s is not a default group, and %s is not set.", v.text(), groupsVar), fix)
		}
	}
	checkNodeGroupList(chk, groups)
}

// checkNodeGroupList reports a value of openshift_node_groups that the installer refuses.
func checkNodeGroupList(chk *check, groups nodeGroups) {
	problems := slices.Clone(groups.problems)
	for _, role := range []string{cluster.MasterRole, cluster.InfraRole} {
		found := no
		for _, g := range groups.list {
			found = or(found, groups.sampleHost(g).hasRole(role))
		}
		if found == maybe {
			chk.markUnchecked(groups.from.whyUnknown())
		} else if found == no && !groups.incomplete && len(groups.problems) == 0 {
			problems = append(problems, "no group has "+role+"=true")
		}
	}
	if len(problems) > 0 {
		chk.report(wholeCluster, fmt.Sprintf("The installer refuses %s: %s.", groups.from, phrase.List(problems)),
			"Write it on one line, as [{'name': 'NAME', 'labels': ['KEY=VALUE']}, ...], with a group for masters and one for infra nodes.")
	}
}

// fixFor says how to give a host a valid node group, and suggests groups that have the roles the host needs.
func (groups nodeGroups) fixFor(h *host, all hostList) string {
	if len(groups.list) == 0 {
		return "Define node groups in " + groupsVar + ", or remove that variable to get the default groups."
	}
	// needs says for each role label whether the group must have it or must not have it.
	needs := map[string]tristate{cluster.MasterRole: tristateOf(h.master)}
	roles := "the roles of this host"
	if h.master && !slices.ContainsFunc(all, func(other *host) bool { return other.inNodesGroup && !other.master }) {
		// The cluster has only masters, so they must run the router and the applications too.
		needs[cluster.InfraRole] = yes
		needs[computeRole] = yes
		roles = "the master, infra and compute roles"
	}
	var names []string
	for _, g := range groups.list {
		// Suggest a group for CRI-O only if no earlier group fits.
		fits := !strings.HasSuffix(g.name, crioSuffix) || len(names) == 0
		for role, wanted := range needs {
			fits = fits && groups.sampleHost(g).hasRole(role) != wanted.not()
		}
		if fits {
			names = append(names, g.name)
		}
	}
	if len(names) == 0 {
		return fmt.Sprintf("Add a group with %s to %s, and name it in %s.", roles, groupsVar, groupNameVar)
	}
	const maxExamples = 3
	examples := names[:min(len(names), maxExamples)]
	return fmt.Sprintf("Set %s to a group that is defined, such as %s.", groupNameVar, strings.Join(examples, ", "))
}

func checkWrongNodeScheme(chk *check) {
	c := chk.cluster
	chk.markUnchecked(c.release.unknown)
	for _, h := range c.hosts {
		nodeLabels := c.vars.ofHost(h.Name, labelsVar)
		group := c.vars.ofHost(h.Name, groupNameVar)
		_, isDictionary := nodeLabels.Value.(map[string]any)
		// harmless is true if the host also has the right variable, and the installer may ignore the wrong one.
		harmless := false
		switch {
		case c.release.hasNodeGroups() && nodeLabels.defined:
			chk.report(h.ref(), "The host has "+labelsVar+", which 3.10 ignores and 3.11 refuses.",
				"Move the labels to the host's entry in "+groupsVar+", and remove the variable.")
			harmless = group.defined && (c.release.minor == nodeGroupRelease || c.release.unknown != "")
		case c.release.hasNodeGroups():
		case nodeLabels.Value != nil && !isDictionary && nodeLabels.Value != "" && !inventory.IsUnresolved(nodeLabels.Value):
			chk.report(h.ref(), nodeLabels.String()+" is not a dictionary, so the host gets no labels from it.",
				`Write it as `+labelsVar+`="{'region': 'infra'}".`)
		case group.defined:
			chk.report(h.ref(), fmt.Sprintf("The host has %s, which %s does not read.", groupNameVar, c.release),
				"Give the host "+labelsVar+" instead, or correct the release.")
			harmless = nodeLabels.defined
		}
		if harmless {
			chk.findings[len(chk.findings)-1].Severity = finding.Warning
		}
	}
}
