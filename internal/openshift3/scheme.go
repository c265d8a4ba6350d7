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

// NodeGroupInvalid follows roles/lib_utils/action_plugins/node_group_checks.py.
var NodeGroupInvalid = finding.Rule{
	Name: "node-group-invalid", Severity: finding.Error,
	Summary: "In an inventory for OpenShift 3.10 or 3.11, a node group is missing, undefined or malformed.",
	Explanation: "From 3.10, every host in `[nodes]` needs an `openshift_node_group_name` that names an entry of " +
		"`openshift_node_groups`, and gets its labels from there. Setting that list replaces all the default groups, so a " +
		"host that still names a default one is left without.\n\n" +
		"The installer also refuses a list that has a name twice, labels that are not a list, or no group with the master " +
		"or the infra role. It does not check that any host is in such a group: too-few-infra-nodes does.",
}

// WrongNodeScheme follows roles/lib_utils/action_plugins/sanity_checks.py.
var WrongNodeScheme = finding.Rule{
	Name: "wrong-node-scheme", Severity: finding.Error,
	Summary: "An OpenShift 3 inventory gives a host its role in a way that its release does not read.",
	Explanation: "Up to 3.9, a host gets its labels from the dictionary `openshift_node_labels`, and " +
		"`openshift_node_group_name` means nothing. From 3.10 it is the other way round, and 3.11 refuses an inventory " +
		"that still has the labels. A host that was meant to be an infra node then is none.\n\n" +
		"It is only a warning where the host has both variables and the installer may ignore the wrong one. The release " +
		"comes from `openshift_release`, `openshift_image_tag`, `openshift_pkg_version` or `openshift_version`.",
}

// Rules returns the rules that only OpenShift 3 has.
func Rules() []finding.Rule { return []finding.Rule{NodeGroupInvalid, WrongNodeScheme} }

func nodeGroupInvalid(k *check) {
	if !k.usesGroups() {
		k.skip(k.releaseUnknown)
		return
	}
	gs := k.groups
	if gs.incomplete {
		k.skip(gs.from.hidden())
	}
	for _, h := range k.hosts {
		fix := k.groupFix(h)
		switch v := k.variableOf(h.Name, groupNameVar); {
		case !h.member:
		case inventory.IsUnresolved(v.Value):
			k.skip(v.hidden())
		case v.text() == "":
			k.report(h.ref(), "It has no "+groupNameVar+", so the installer stops.", fix)
		case gs.named(v.text()) != nil, gs.incomplete:
		case gs.from.defined:
			k.report(h.ref(), fmt.Sprintf("Its node group %s is not in %s, which replaces the default groups.", v.text(), gs.from), fix)
		default:
			k.report(h.ref(), fmt.Sprintf("Its node group %s is not a default one, and %s is not set.", v.text(), groupsVar), fix)
		}
	}
	faults := slices.Clone(gs.faults)
	for _, role := range []string{cluster.MasterRole, cluster.InfraRole} {
		found := no
		for _, g := range gs.list {
			found = max(found, gs.member(g).has(role, "true"))
		}
		if found == maybe {
			k.skip(gs.from.hidden())
		} else if found == no && !gs.incomplete && len(gs.faults) == 0 {
			faults = append(faults, "no group has "+role+"=true")
		}
	}
	if len(faults) > 0 {
		k.report(wholeCluster, fmt.Sprintf("The installer refuses %s: %s.", gs.from, phrase.List(faults)),
			"Write it on one line, as [{'name': 'NAME', 'labels': ['KEY=VALUE']}, ...], with a group for masters and one for infra nodes.")
	}
}

// groupFix names the groups that have the roles which a host needs.
func (c *Cluster) groupFix(h *host) string {
	if len(c.groups.list) == 0 {
		return "Define node groups in " + groupsVar + ", or remove it to get the default ones."
	}
	needs := map[string]answer{cluster.MasterRole: sure(h.master)}
	if h.master && !slices.ContainsFunc(c.hosts, func(other *host) bool { return other.member && !other.master }) {
		// No other host could run the router or the applications.
		needs[cluster.InfraRole], needs[computeRole] = yes, yes
	}
	var names []string
	for _, g := range c.groups.list {
		fits := !strings.HasSuffix(g.name, crioSuffix) || len(names) == 0
		for role, wanted := range needs {
			fits = fits && c.groups.member(g).has(role, "true") != wanted.not()
		}
		if fits {
			names = append(names, g.name)
		}
	}
	switch {
	case len(names) > 0:
		return "Set " + groupNameVar + " to a group that is defined, such as " + strings.Join(names[:min(len(names), 3)], ", ") + "."
	case len(needs) > 1:
		return "Add a group with the master, infra and compute roles to " + groupsVar + ", and name it in " + groupNameVar + "."
	}
	return "Add a group with the roles of this host to " + groupsVar + ", and name it in " + groupNameVar + "."
}

func wrongNodeScheme(k *check) {
	k.skip(k.releaseUnknown)
	for _, h := range k.hosts {
		labels, group := k.variableOf(h.Name, labelsVar), k.variableOf(h.Name, groupNameVar)
		_, isDictionary := labels.Value.(map[string]any)
		var message, fix string
		var harmless bool
		switch {
		case k.usesGroups() && labels.defined:
			message = "It has " + labelsVar + ", which 3.10 does not go by and 3.11 refuses."
			fix = "Move the labels to the host's entry in " + groupsVar + ", and remove the variable."
			harmless = group.defined && (k.release == groupRelease || k.releaseUnknown != "")
		case k.usesGroups():
			continue
		case labels.Value != nil && !isDictionary && labels.Value != "" && !inventory.IsUnresolved(labels.Value):
			message = labels.String() + " is not a dictionary, so the host gets no labels from it."
			fix = `Write it as ` + labelsVar + `="{'region': 'infra'}".`
		case group.defined:
			message = fmt.Sprintf("It has %s, which %s does not read.", groupNameVar, k.version())
			fix = "Give it " + labelsVar + " instead, or correct the release."
			harmless = labels.defined
		default:
			continue
		}
		if k.report(h.ref(), message, fix); harmless {
			k.findings[len(k.findings)-1].Severity = finding.Warning
		}
	}
}
