package openshift3

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

const crioSuffix = "-crio"

// nodeGroups is openshift_node_groups, or its default.
type nodeGroups struct {
	from variable
	list []nodeGroup
	// incomplete says that a template hides some group's name.
	incomplete bool
	// faults are what the installer refuses in the list, as clauses.
	faults []string
}

type nodeGroup struct {
	name string
	// labels are key=value.
	labels []string
	// vague says that a template stands for labels.
	vague bool
	// entry is the group as the list has it.
	entry any
}

func newGroup(name string, set labels.Set) nodeGroup {
	crio := strings.HasSuffix(name, crioSuffix)
	if crio {
		set = labels.Merge(set, labels.Set{"runtime": "cri-o"})
	}
	g := nodeGroup{name: name, labels: strings.Split(set.String(), ",")}
	list := make([]any, len(g.labels))
	for i, label := range g.labels {
		list[i] = label
	}
	entry := map[string]any{"name": name, "labels": list}
	if crio {
		entry["edits"] = "{{ openshift_node_group_edits_crio }}"
	}
	g.entry = entry
	return g
}

// defaultGroups are those of roles/openshift_facts/defaults/main.yml.
func defaultGroups() (list []nodeGroup) {
	for _, suffix := range []string{"", crioSuffix} {
		for _, name := range []string{"master", "infra", "compute", "master-infra", "all-in-one"} {
			set := labels.Set{}
			for role := range strings.SplitSeq(strings.Replace(name, "all-in-one", "master-infra-compute", 1), "-") {
				set[cluster.RolePrefix+role] = "true"
			}
			list = append(list, newGroup("node-config-"+name+suffix, set))
		}
	}
	return list
}

func (c *Cluster) readGroups() nodeGroups {
	gs := nodeGroups{from: c.setting(groupsVar)}
	entries, isList := gs.from.Value.([]any)
	switch {
	case !gs.from.defined:
		gs.list = defaultGroups()
	case !isList && inventory.IsUnresolved(gs.from.Value):
		gs.incomplete = true
	case !isList:
		gs.faults = append(gs.faults, "it is not a list")
	}
	for i, entry := range entries {
		fields, _ := entry.(map[string]any)
		g := nodeGroup{name: variable{Var: inventory.Var{Value: fields["name"]}}.text(), entry: entry}
		switch {
		case inventory.IsUnresolved(fields["name"]), fields == nil && inventory.IsUnresolved(entry):
			gs.incomplete = true
			continue
		case g.name == "":
			gs.faults = append(gs.faults, fmt.Sprintf("its entry %d has no name", i+1))
			continue
		case gs.named(g.name) != nil:
			gs.faults = append(gs.faults, "it defines "+g.name+" twice")
		}
		list, isList := fields["labels"].([]any)
		if g.vague = !isList && inventory.IsUnresolved(fields["labels"]); !isList && !g.vague && fields["labels"] != nil {
			gs.faults = append(gs.faults, "the labels of "+g.name+" are not a list")
		}
		for _, label := range list {
			text, _ := inventory.FormatScalar(label)
			g.labels, g.vague = append(g.labels, text), g.vague || text == "" && inventory.IsUnresolved(label)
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

// label gives a host the labels of the group that a variable names.
func (gs nodeGroups) label(h *host, name variable) {
	switch g := gs.named(name.text()); {
	case inventory.IsUnresolved(name.Value):
		h.allVague, h.unknown = true, name.hidden()
	case g != nil:
		gs.apply(*g, h)
	case name.defined && gs.incomplete:
		h.allVague, h.unknown = true, gs.from.hidden()
	}
}

func (gs nodeGroups) apply(g nodeGroup, h *host) {
	if g.vague {
		h.allVague, h.unknown = true, gs.from.hidden()
	}
	for _, label := range g.labels {
		key, value, _ := strings.Cut(label, "=")
		h.setLabel(key, value, inventory.IsUnresolved(value), gs.from)
	}
}

// member returns a host as a group would make it.
func (gs nodeGroups) member(g nodeGroup) *host {
	h := newHost("")
	gs.apply(g, h)
	return h
}
