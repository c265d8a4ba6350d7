package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/source/inventory"
)

// host is a node. Its Name is the one in the inventory, and nodeName the one in the running cluster.
type host struct {
	*corev1.Node
	nodeName    string
	master      bool
	schedulable tristate
	// inNodesGroup is true if the host is in the inventory's group [nodes]. A master that is not in that group runs no pods.
	inNodesGroup bool
	// unknownLabels are the label keys whose values cannot be read. With allLabelsUnknown, the keys cannot be read either.
	unknownLabels    sets.Set[string]
	allLabelsUnknown bool
	// unknown says why one of the host's labels, or its openshift_schedulable variable, cannot be read.
	unknown string
}

func newHost(name string) *host {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{}}
	return &host{Node: &corev1.Node{ObjectMeta: meta}, unknownLabels: sets.New[string]()}
}

func (c *Cluster) readHosts(masterNames, nodeNames []string) {
	masters, nodes := sets.New(masterNames...), sets.New(nodeNames...)
	all := sets.List(masters.Union(nodes))
	for _, name := range all {
		h := newHost(name)
		h.master = masters.Has(name)
		h.inNodesGroup = nodes.Has(name)
		override := c.vars.ofHost(name, "openshift_kubelet_name_override")
		hostname := c.vars.ofHost(name, "openshift_hostname")
		h.nodeName = strings.ToLower(cmp.Or(override.text(), hostname.text(), name))
		if c.release.hasNodeGroups() {
			c.groups.labelHost(h, c.vars.ofHost(name, groupNameVar))
		} else {
			h.setLabelsFrom(c.vars.ofHost(name, labelsVar))
		}
		if c.release.minor == roleLabelRelease {
			onlyHost := len(all) == 1
			h.setRoleLabels(c.installerInfraSelector, onlyHost)
		}
		schedulable := c.vars.ofHost(name, schedulableVar)
		schedulableByDefault := !h.master || c.release.hasRoleLabels()
		h.schedulable = and(tristateOf(h.inNodesGroup), schedulable.boolean(schedulableByDefault))
		if h.schedulable == maybe {
			h.unknown = cmp.Or(h.unknown, schedulable.whyUnknown())
		}
		h.Spec.Unschedulable = h.schedulable == no
		c.hosts = append(c.hosts, h)
	}
	notNodes := lists.Filter(c.vars.inventory.Hosts("all"), func(name string) bool {
		looksLikeNode := masters.Has(name) || c.vars.ofHost(name, groupNameVar).defined
		return looksLikeNode && !nodes.Has(name)
	})
	if len(notNodes) > 0 {
		c.warnings = append(c.warnings, "these hosts are not in the group nodes, so they are assumed to run no pods: "+phrase.ShortList(notNodes))
	}
}

// setLabelsFrom applies openshift_node_labels, as the installer's roles/openshift_manage_node does up to 3.9.
func (h *host) setLabelsFrom(v variable) {
	entries, isDictionary := v.Value.(map[string]any)
	if !isDictionary && inventory.IsUnresolved(v.Value) {
		h.setAllLabelsUnknown(v)
	}
	for key, value := range entries {
		h.setLabel(key, value, v)
	}
}

// setRoleLabels adds the role labels of 3.9. The installer gives the compute role to a master that is the only host, and
// to every host that is not a master and has none of the labels of the infra selector.
func (h *host) setRoleLabels(infra selector, onlyHost bool) {
	compute := tristateOf(!h.master)
	if infra.unknown != "" {
		compute = and(compute, maybe)
	}
	for key, value := range infra.Set {
		compute = and(compute, h.hasLabel(key, value).not())
	}
	if h.master {
		h.Labels[cluster.MasterRole] = "true"
		compute = tristateOf(onlyHost)
	}
	switch compute {
	case yes:
		h.Labels[computeRole] = "true"
	case maybe:
		h.unknownLabels.Insert(computeRole)
		h.unknown = cmp.Or(h.unknown, infra.unknown)
	}
}

func (h *host) setLabel(key string, value any, from variable) {
	switch {
	case inventory.IsUnresolved(key):
		h.setAllLabelsUnknown(from)
	case inventory.IsUnresolved(value):
		h.unknownLabels.Insert(key)
		h.unknown = from.whyUnknown()
	default:
		h.Labels[key], _ = inventory.FormatScalar(value)
	}
}

func (h *host) setAllLabelsUnknown(from variable) {
	h.allLabelsUnknown = true
	h.unknown = from.whyUnknown()
}

func (h *host) hasLabel(key, value string) tristate {
	if actual, ok := h.Labels[key]; ok {
		return tristateOf(actual == value)
	}
	if h.allLabelsUnknown || h.unknownLabels.Has(key) {
		return maybe
	}
	return no
}

// hasRole tests a role label, whose value in OpenShift 3 is "true".
func (h *host) hasRole(label string) tristate { return h.hasLabel(label, "true") }

func (h *host) matches(s selector) tristate {
	if s.unknown != "" {
		return maybe
	}
	all := yes
	for key, value := range s.Set {
		all = and(all, h.hasLabel(key, value))
	}
	return all
}

// canRun reports whether a pod with this node selector can be scheduled on the host.
func (h *host) canRun(s selector) tristate { return and(h.schedulable, h.matches(s)) }

func (h *host) ref() cluster.Ref { return cluster.Nodes.Ref("", h.Name) }

// zone returns the cloud provider's zone, or else the label "zone", by which OpenShift 3's scheduler spreads pods. The
// value "default" in that label names no real zone.
func (h *host) zone() string {
	if zone := cluster.Zone(h.Node); zone != "" || h.Labels["zone"] == "default" {
		return zone
	}
	return h.Labels["zone"]
}

type hostList []*host

// where returns the hosts for which a test says yes, and those for which it says maybe.
func (l hostList) where(test func(*host) tristate) (certain, uncertain hostList) {
	for _, h := range l {
		switch test(h) {
		case yes:
			certain = append(certain, h)
		case maybe:
			uncertain = append(uncertain, h)
		}
	}
	return certain, uncertain
}

// find looks a host up by its name in the inventory, or else by its name in the running cluster.
func (l hostList) find(name string) (*host, error) {
	if i := slices.IndexFunc(l, func(h *host) bool { return h.Name == name }); i >= 0 {
		return l[i], nil
	}
	if i := slices.IndexFunc(l, func(h *host) bool { return h.nodeName == strings.ToLower(name) }); i >= 0 {
		return l[i], nil
	}
	return nil, fmt.Errorf("there is no node %q%s", name, cmp.Or(phrase.DidYouMean(name, phrase.Names(l)), "; the nodes are "+l.String()))
}

func (l hostList) zones(zoneOf func(*host) string) sets.Set[string] {
	return sets.New(lists.Map(l, zoneOf)...)
}

// String names the first few hosts and counts the rest.
func (l hostList) String() string { return phrase.ShortList(phrase.Names(l)) }
