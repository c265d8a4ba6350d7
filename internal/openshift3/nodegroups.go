package openshift3

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// crioSuffix ends the name of each default node group whose hosts run CRI-O instead of Docker.
const crioSuffix = "-crio"

// nodeGroups is the value of openshift_node_groups, or its default.
type nodeGroups struct {
	from variable
	list []nodeGroup
	// incomplete is true if the name of some group cannot be read, so that list lacks the group.
	incomplete bool
	// problems are the reasons why the installer would refuse the variable.
	problems []string
}

type nodeGroup struct {
	name string
	// labels have the form key=value.
	labels        []string
	labelsUnknown bool
	// entry is the group as it is written in the variable, so that a plan can print it again.
	entry any
}

func newNodeGroup(name string, set labels.Set) nodeGroup {
	entry := map[string]any{"name": name}
	if strings.HasSuffix(name, crioSuffix) {
		set = labels.Merge(set, labels.Set{"runtime": "cri-o"})
		entry["edits"] = "{{ openshift_node_group_edits_crio }}"
	}
	g := nodeGroup{name: name, labels: strings.Split(set.String(), ","), entry: entry}
	entry["labels"] = lists.Map(g.labels, func(label string) any { return label })
	return g
}

// defaultNodeGroups returns the groups of the installer's roles/openshift_facts/defaults/main.yml.
func defaultNodeGroups() (list []nodeGroup) {
	defaults := []struct {
		name  string
		roles []string
	}{
		{"node-config-master", []string{"master"}},
		{"node-config-infra", []string{"infra"}},
		{"node-config-compute", []string{"compute"}},
		{"node-config-master-infra", []string{"master", "infra"}},
		{"node-config-all-in-one", []string{"master", "infra", "compute"}},
	}
	for _, suffix := range []string{"", crioSuffix} {
		for _, group := range defaults {
			set := labels.Set{}
			for _, role := range group.roles {
				set[cluster.RolePrefix+role] = "true"
			}
			list = append(list, newNodeGroup(group.name+suffix, set))
		}
	}
	return list
}

func readNodeGroups(v variable) nodeGroups {
	groups := nodeGroups{from: v}
	entries, isList := v.Value.([]any)
	switch {
	case !v.defined:
		groups.list = defaultNodeGroups()
	case !isList && inventory.IsUnresolved(v.Value):
		groups.incomplete = true
	case !isList:
		groups.problems = append(groups.problems, "it is not a list")
	}
	for i, entry := range entries {
		fields, _ := entry.(map[string]any)
		name := variable{Var: inventory.Var{Value: fields["name"]}}
		g := nodeGroup{name: name.text(), entry: entry}
		switch {
		case inventory.IsUnresolved(fields["name"]), fields == nil && inventory.IsUnresolved(entry):
			groups.incomplete = true
			continue
		case g.name == "":
			groups.problems = append(groups.problems, fmt.Sprintf("its entry %d has no name", i+1))
			continue
		case groups.named(g.name) != nil:
			groups.problems = append(groups.problems, "it defines "+g.name+" twice")
		}
		list, isList := fields["labels"].([]any)
		g.labelsUnknown = !isList && inventory.IsUnresolved(fields["labels"])
		if !isList && !g.labelsUnknown && fields["labels"] != nil {
			groups.problems = append(groups.problems, "the labels of "+g.name+" are not a list")
		}
		for _, label := range list {
			text, _ := inventory.FormatScalar(label)
			g.labels = append(g.labels, text)
			if text == "" && inventory.IsUnresolved(label) {
				g.labelsUnknown = true
			}
		}
		groups.list = append(groups.list, g)
	}
	return groups
}

func (groups nodeGroups) named(name string) *nodeGroup {
	if i := slices.IndexFunc(groups.list, func(g nodeGroup) bool { return g.name == name }); i >= 0 {
		return &groups.list[i]
	}
	return nil
}

// labelHost gives a host the labels of the group that its openshift_node_group_name names.
func (groups nodeGroups) labelHost(h *host, groupName variable) {
	switch g := groups.named(groupName.text()); {
	case inventory.IsUnresolved(groupName.Value):
		h.setAllLabelsUnknown(groupName)
	case g != nil:
		groups.addLabels(h, *g)
	case groupName.defined && groups.incomplete:
		h.setAllLabelsUnknown(groups.from)
	}
}

// addLabels gives a host the labels of a group, and returns the host.
func (groups nodeGroups) addLabels(h *host, g nodeGroup) *host {
	if g.labelsUnknown {
		h.setAllLabelsUnknown(groups.from)
	}
	for _, label := range g.labels {
		key, value, _ := strings.Cut(label, "=")
		h.setLabel(key, value, groups.from)
	}
	return h
}

// sampleHost returns a host that has only the labels of a group.
func (groups nodeGroups) sampleHost(g nodeGroup) *host { return groups.addLabels(newHost(""), g) }
