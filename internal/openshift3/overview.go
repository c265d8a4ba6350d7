package openshift3

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/explain"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

const notCounted = "subscriptions are counted only for OpenShift 4"

// platforms maps openshift_cloudprovider_kind to the names that OpenShift 4 uses.
var platforms = map[string]string{"aws": "AWS", "azure": "Azure", "gce": "GCP", "openstack": "OpenStack", "vsphere": "VSphere"}

// Identity says which cluster this is. Its version is "3" if the release is not known.
func (c *Cluster) Identity() overview.Identity {
	id := overview.Identity{Version: c.version()}
	if c.releaseUnknown != "" {
		id.Version = "3"
	}
	if c.Declared() {
		id.Name = cmp.Or(c.setting("openshift_master_cluster_public_hostname").text(), c.setting("openshift_master_cluster_hostname").text(), c.lead)
		id.Platform = platforms[c.setting("openshift_cloudprovider_kind").text()]
	}
	return id
}

// unseen says why nothing is known of pods.
func (c *Cluster) unseen() string {
	if c.Declared() {
		return "an inventory shows neither pods nor sizes"
	}
	return "of a running OpenShift 3 cluster only the nodes are read"
}

// Overview describes the cluster. A component's Nodes are those on which its pods can land.
func (c *Cluster) Overview() overview.Overview {
	o := overview.Overview{
		Cluster: c.Identity(), PodsUnseen: c.unseen(), Components: []overview.Component{},
		Subscription: subscription.Report{
			Telemetry: subscription.Telemetry{Unreported: []string{}, StillMetered: []string{}},
			ODFNodes:  []string{}, SchedulableControlPlane: []string{}, Notes: []string{},
			RulesDate: subscription.RulesDate, Notice: subscription.Notice,
		},
	}
	hosted := map[string][]string{}
	for _, comp := range c.components {
		described := c.describe(comp)
		described.Unknown = cmp.Or(described.Unknown, o.PodsUnseen)
		o.Components = append(o.Components, described)
		if described.Pinned != overview.NotPinned {
			for _, name := range described.Nodes {
				hosted[name] = append(hosted[name], comp.name)
			}
		}
	}
	slices.SortStableFunc(o.Components, func(a, b overview.Component) int { return cmp.Compare(a.Name, b.Name) })
	for _, h := range c.hosts {
		n := overview.Node{
			Name: h.Name, Roles: c.roles(h), Zone: h.zone(), Purpose: c.purpose(h), FromInventory: c.Declared(),
			InstanceType: h.Labels[corev1.LabelInstanceType], Ready: cluster.NodeReady(h.Node), Cordoned: h.Spec.Unschedulable,
			CPU:    overview.Usage{Allocatable: h.Status.Allocatable.Cpu().MilliValue()},
			Memory: overview.Usage{Allocatable: h.Status.Allocatable.Memory().Value()},
			Taints: []string{}, Components: append([]string{}, hosted[h.Name]...),
		}
		for _, taint := range h.Spec.Taints {
			n.Taints = append(n.Taints, taint.ToString())
		}
		n.Count = subscription.Node{Name: n.Name, Role: n.Purpose, Zone: n.Zone, Reason: notCounted}
		o.Nodes, o.Subscription.Nodes = append(o.Nodes, n), append(o.Subscription.Nodes, n.Count)
	}
	if _, unsure := c.where(c.isInfra); len(unsure) > 0 {
		o.NodesUnseen = fmt.Sprintf("%s may be infra too, but %s", phrase.Some(phrase.Names(unsure)), c.doubt(unsure[0], c.infra))
	}
	return o
}

// purpose puts infra first: unlike in OpenShift 4, a master is often meant to be an infra node too.
func (c *Cluster) purpose(h *host) subscription.Role {
	switch {
	case c.isInfra(h) == yes:
		return subscription.Infra
	case h.master:
		return subscription.ControlPlane
	}
	return subscription.Worker
}

func (c *Cluster) describe(comp component) overview.Component {
	d := overview.Component{Name: comp.name, Object: comp.ref(), Unknown: comp.unknown}
	pins, selectors, nodes := sets.New[overview.Pin](), sets.New[string](), sets.New[string]()
	for _, p := range comp.parts {
		l := c.land(p)
		d.Unknown = cmp.Or(d.Unknown, l.unknown)
		pins.Insert(c.pin(p, l))
		selectors.Insert(p.String())
		nodes.Insert(phrase.Names(l.hosts)...)
	}
	d.Selectors, d.Nodes = sets.List(selectors.Delete("")), sets.List(nodes)
	switch {
	case pins.Has(overview.PinUnknown):
		d.Pinned = overview.PinUnknown
	case len(pins) == 1:
		d.Pinned = sets.List(pins)[0]
	case pins.Has(overview.PinnedToInfra):
		d.Pinned = overview.PinnedPartly
	default:
		d.Pinned = overview.PinnedElsewhere
	}
	return d
}

func (c *Cluster) pin(p part, l landing) overview.Pin {
	switch {
	case p.open():
		return overview.NotPinned
	case len(l.outside) > 0:
		return overview.PinnedElsewhere
	case p.unknown == "" && labels.Equals(p.Set, c.infra.Set):
		return overview.PinnedToInfra
	case l.unknown != "":
		return overview.PinUnknown
	case len(l.hosts) == 0:
		return overview.PinnedElsewhere
	}
	return overview.PinnedToInfra
}

// Explain says why a host has its roles.
func (c *Cluster) Explain(name string) (explain.Explanation, error) {
	h, err := c.find(name)
	if err != nil {
		return explain.Explanation{}, err
	}
	e := explain.Explanation{
		Object: h.ref(), Verdict: explain.Unknown,
		Summary:  "Its roles: " + cmp.Or(phrase.List(c.roles(h)), "none that are known") + ".",
		Findings: slices.DeleteFunc(c.Audit().Findings, func(f finding.Finding) bool { return f.Object != h.ref() }),
	}
	if c.Declared() {
		if v := c.variableOf(h.Name, c.roleVariable()); v.defined {
			e.Reasons = append(e.Reasons, fmt.Sprintf("It gets its labels through %s.", v))
		}
	}
	e.Reasons = append(e.Reasons, "Its labels: "+cmp.Or(strings.ReplaceAll(labels.Set(h.Labels).String(), ",", ", "), "none")+".")
	if c.isInfra(h) == maybe {
		e.Reasons = append(e.Reasons, "It may be an infra node, but "+c.doubt(h, c.infra)+".")
	} else if c.infra.unknown == "" {
		e.Reasons = append(e.Reasons, "Infra nodes are those with "+c.infra.String()+".")
	}
	e.Reasons = append(e.Reasons, "Whether it is billable is not known: "+notCounted+".")
	return e, nil
}

// roleVariable names the host variable that decides a role in this release.
func (c *Cluster) roleVariable() string {
	if c.usesGroups() {
		return groupNameVar
	}
	return labelsVar
}
