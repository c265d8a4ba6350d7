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
	for _, suffix := range []string{"", crioSuffix} {
		for _, name := range []string{"master", "infra", "compute", "master-infra", "all-in-one"} {
			set := labels.Set{}
			for role := range strings.SplitSeq(strings.Replace(name, "all-in-one", "master-infra-compute", 1), "-") {
				set[cluster.RolePrefix+role] = "true"
			}
			list = append(list, newNodeGroup("node-config-"+name+suffix, set))
		}
	}
	return list
}

func readNodeGroups(v variable) nodeGroups {
	gs := nodeGroups{from: v}
	entries, isList := v.Value.([]any)
	switch {
	case !v.defined:
		gs.list = defaultNodeGroups()
	case !isList && inventory.IsUnresolved(v.Value):
		gs.incomplete = true
	case !isList:
		gs.problems = append(gs.problems, "it is not a list")
	}
	for i, entry := range entries {
		fields, _ := entry.(map[string]any)
		g := nodeGroup{name: variable{Var: inventory.Var{Value: fields["name"]}}.text(), entry: entry}
		switch {
		case inventory.IsUnresolved(fields["name"]), fields == nil && inventory.IsUnresolved(entry):
			gs.incomplete = true
			continue
		case g.name == "":
			gs.problems = append(gs.problems, fmt.Sprintf("its entry %d has no name", i+1))
			continue
		case gs.named(g.name) != nil:
			gs.problems = append(gs.problems, "it defines "+g.name+" twice")
		}
		list, isList := fields["labels"].([]any)
		g.labelsUnknown = !isList && inventory.IsUnresolved(fields["labels"])
		if !isList && !g.labelsUnknown && fields["labels"] != nil {
			gs.problems = append(gs.problems, "the labels of "+g.name+" are not a list")
		}
		for _, label := range list {
			text, _ := inventory.FormatScalar(label)
			g.labels, g.labelsUnknown = append(g.labels, text), g.labelsUnknown || text == "" && inventory.IsUnresolved(label)
		}
		gs.list = append(gs.list, g)
	}
	return gs
}

func (gs nodeGroups) named(name string) *nodeGroup {
	if i := slices.IndexFunc(gs.list, func(g nodeGroup) bool { return g.name == name }); i >= 0 {
		return &gs.list[i]
	}
	return nil
}

// labelHost gives a host the labels of the group that its openshift_node_group_name names.
func (gs nodeGroups) labelHost(h *host, groupName variable) {
	switch g := gs.named(groupName.text()); {
	case inventory.IsUnresolved(groupName.Value):
		h.setAllLabelsUnknown(groupName)
	case g != nil:
		gs.addLabels(h, *g)
	case groupName.defined && gs.incomplete:
		h.setAllLabelsUnknown(gs.from)
	}
}

// addLabels gives a host the labels of a group, and returns the host.
func (gs nodeGroups) addLabels(h *host, g nodeGroup) *host {
	if g.labelsUnknown {
		h.setAllLabelsUnknown(gs.from)
	}
	for _, label := range g.labels {
		key, value, _ := strings.Cut(label, "=")
		h.setLabel(key, value, gs.from)
	}
	return h
}

// sampleHost returns a host that has only the labels of a group.
func (gs nodeGroups) sampleHost(g nodeGroup) *host { return gs.addLabels(newHost(""), g) }
