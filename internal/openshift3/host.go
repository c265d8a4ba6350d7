package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

const schedulableVar = "openshift_schedulable"

// host is a node, under the name that the inventory gives it.
type host struct {
	*corev1.Node
	// nodeName is its name in the running cluster.
	nodeName    string
	master      bool
	schedulable answer
	// member says that it is in the group nodes, which a master need not be.
	member bool
	// vague are the labels whose values a template hides, unless it hides them all. unknown names that template.
	vague    sets.Set[string]
	allVague bool
	unknown  string
}

func newHost(name string) *host {
	return &host{vague: sets.New[string](), Node: &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: cluster.Nodes.Kind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}},
	}}
}

func (c *Cluster) readHosts(masters, nodes []string) {
	isMaster, isNode := sets.New(masters...), sets.New(nodes...)
	for _, name := range sets.List(isMaster.Union(isNode)) {
		h := newHost(name)
		h.master, h.member = isMaster.Has(name), isNode.Has(name)
		h.nodeName = strings.ToLower(cmp.Or(c.variableOf(name, "openshift_kubelet_name_override").text(), c.variableOf(name, "openshift_hostname").text(), name))
		if c.usesGroups() {
			c.groups.label(h, c.variableOf(name, groupNameVar))
		} else {
			c.label(h, len(isMaster) == 1 && len(isNode) == 1 && h.member)
		}
		schedulable := c.variableOf(name, schedulableVar)
		if h.schedulable = min(sure(h.member), schedulable.truth(!h.master || c.release >= roleRelease)); h.schedulable == maybe {
			h.unknown = cmp.Or(h.unknown, schedulable.hidden())
		}
		h.Spec.Unschedulable = h.schedulable == no
		c.hosts = append(c.hosts, h)
	}
	var strays []string
	for _, name := range c.inv.Hosts("all") {
		if !isNode.Has(name) && (isMaster.Has(name) || c.variableOf(name, groupNameVar).defined) {
			strays = append(strays, name)
		}
	}
	if len(strays) > 0 {
		c.warnings = append(c.warnings, "not in the group nodes, and so taken to run no pods: "+phrase.Some(strays))
	}
}

// label gives a host the labels of a release that has no node groups (roles/openshift_manage_node).
func (c *Cluster) label(h *host, alone bool) {
	v := c.variableOf(h.Name, labelsVar)
	switch entries, ok := v.Value.(map[string]any); {
	case ok:
		for key, value := range entries {
			text, _ := inventory.FormatScalar(value)
			h.setLabel(key, text, inventory.IsUnresolved(value), v)
		}
	case inventory.IsUnresolved(v.Value):
		h.allVague, h.unknown = true, v.hidden()
	}
	if c.release < roleRelease {
		return
	}
	if h.master {
		h.Labels[cluster.MasterRole] = "true"
	}
	switch compute := max(sure(alone && h.master), min(sure(!h.master), h.differs(c.installerInfra))); compute {
	case yes:
		h.Labels[computeRole] = "true"
	case maybe:
		h.vague.Insert(computeRole)
		h.unknown = cmp.Or(h.unknown, c.installerInfra.unknown)
	}
}

func (h *host) setLabel(key, value string, hidden bool, from variable) {
	switch {
	case inventory.IsUnresolved(key):
		h.allVague, h.unknown = true, from.hidden()
	case hidden:
		h.vague.Insert(key)
		h.unknown = from.hidden()
	default:
		h.Labels[key] = value
	}
}

func (h *host) has(key, value string) answer {
	if own, ok := h.Labels[key]; ok {
		return sure(own == value)
	} else if h.allVague || h.vague.Has(key) {
		return maybe
	}
	return no
}

func (h *host) matches(s selector) answer {
	if s.unknown != "" {
		return maybe
	}
	all := yes
	for key, value := range s.Set {
		all = min(all, h.has(key, value))
	}
	return all
}

// differs reports whether the host has none of a selector's labels, which is how the installer negates one.
func (h *host) differs(s selector) answer {
	if s.unknown != "" {
		return maybe
	}
	all := yes
	for key, value := range s.Set {
		all = min(all, h.has(key, value).not())
	}
	return all
}

// takes reports whether a pod with this selector can land on the host.
func (h *host) takes(s selector) answer { return min(h.schedulable, h.matches(s)) }

func (h *host) ref() cluster.Ref { return cluster.Nodes.Ref("", h.Name) }

// zone prefers the cloud's label to the one that OpenShift 3's scheduler spreads by, whose value "default" says nothing.
func (h *host) zone() string {
	if zone := cluster.Zone(h.Node); zone != "" || h.Labels["zone"] == "default" {
		return zone
	}
	return h.Labels["zone"]
}

func (c *Cluster) isInfra(h *host) answer {
	return max(h.has(cluster.InfraRole, "true"), h.matches(c.infra))
}

// roles returns the host's roles, also where its release has no labels for them.
func (c *Cluster) roles(h *host) []string {
	roles := sets.New(cluster.Roles(h.Node)...)
	if h.master {
		roles.Insert("master")
	}
	if infra := c.isInfra(h); infra == yes {
		roles.Insert("infra")
	} else if infra == no && !h.master && c.release < roleRelease && h.schedulable != no {
		roles.Insert("compute")
	}
	return sets.List(roles)
}

// doubt says why something about a host is only a maybe.
func (c *Cluster) doubt(h *host, s selector) string {
	return cmp.Or(s.unknown, h.unknown, c.infra.unknown)
}

// where returns the hosts of which something is sure, and those of which it may be so.
func (c *Cluster) where(test func(*host) answer) (certain, possible []*host) {
	for _, h := range c.hosts {
		switch test(h) {
		case yes:
			certain = append(certain, h)
		case maybe:
			possible = append(possible, h)
		}
	}
	return certain, possible
}

// find returns the host that has a name in the inventory or in the running cluster.
func (c *Cluster) find(name string) (*host, error) {
	for _, is := range []func(*host) bool{
		func(h *host) bool { return h.Name == name },
		func(h *host) bool { return h.nodeName == strings.ToLower(name) },
	} {
		if i := slices.IndexFunc(c.hosts, is); i >= 0 {
			return c.hosts[i], nil
		}
	}
	if near := phrase.Suggest(name, phrase.Names(c.hosts)); near != "" {
		return nil, fmt.Errorf("there is no node %q; did you mean %q?", name, near)
	}
	return nil, fmt.Errorf("there is no node %q; there are %s", name, phrase.Some(phrase.Names(c.hosts)))
}

// relabelled returns a copy of the host that has some labels, and not the compute role.
func (h *host) relabelled(set labels.Set) *host {
	next := *h
	next.Node = h.DeepCopy()
	next.Labels = labels.Merge(h.Labels, set)
	delete(next.Labels, computeRole)
	return &next
}
