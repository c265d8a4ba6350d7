package openshift3

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

const notCounted = "subscriptions are counted only for OpenShift 4"

// platforms maps openshift_cloudprovider_kind to the platform names of OpenShift 4.
var platforms = map[string]string{"aws": "AWS", "azure": "Azure", "gce": "GCP", "openstack": "OpenStack", "vsphere": "VSphere"}

func (c *Cluster) identity() overview.Identity {
	id := overview.Identity{Version: c.release.String()}
	if c.release.unknown != "" {
		id.Version = "3"
	}
	if c.hasInventory() {
		id.Name = cmp.Or(c.vars.global("openshift_master_cluster_public_hostname").text(),
			c.vars.global("openshift_master_cluster_hostname").text(), c.vars.firstHost)
		id.Platform = platforms[c.vars.global("openshift_cloudprovider_kind").text()]
	}
	return id
}

// Overview describes the cluster. No pods are known, so a component's Nodes are the hosts on which it can run.
func (c *Cluster) Overview() overview.Overview {
	o := overview.Overview{
		Cluster: c.identity(), PodsUnseen: "only the nodes of a running OpenShift 3 cluster are read", Components: []overview.Component{},
		Subscription: subscription.Report{
			Telemetry: subscription.Telemetry{Unreported: []string{}, StillMetered: []string{}},
			ODFNodes:  []string{}, SchedulableControlPlane: []string{}, Notes: []string{},
			RulesDate: subscription.RulesDate, Notice: subscription.Notice,
		},
	}
	if c.hasInventory() {
		o.PodsUnseen = "an inventory shows neither pods nor node sizes"
	}
	componentsOn := map[string][]string{}
	for _, comp := range c.components {
		described := c.describeComponent(comp)
		described.Unknown = cmp.Or(described.Unknown, o.PodsUnseen)
		o.Components = append(o.Components, described)
		if described.Pinned != overview.NotPinned {
			for _, name := range described.Nodes {
				componentsOn[name] = append(componentsOn[name], comp.name)
			}
		}
	}
	slices.SortStableFunc(o.Components, func(a, b overview.Component) int { return cmp.Compare(a.Name, b.Name) })
	for _, h := range c.hosts {
		n := c.describeHost(h)
		n.Components = append([]string{}, componentsOn[h.Name]...)
		o.Nodes = append(o.Nodes, n)
		o.Subscription.Nodes = append(o.Subscription.Nodes, n.Count)
	}
	if _, uncertain := c.hosts.where(c.isInfra); len(uncertain) > 0 {
		o.NodesUnseen = fmt.Sprintf("%s may also have the infra role, but %s", uncertain, c.whyUnknown(uncertain[0], c.infraSelector))
	}
	return o
}

func (c *Cluster) describeHost(h *host) overview.Node {
	n := overview.Node{
		Name:          h.Name,
		Zone:          h.zone(),
		Purpose:       subscription.Worker,
		FromInventory: c.hasInventory(),
		Taints:        lists.Map(h.Spec.Taints, func(t corev1.Taint) string { return t.ToString() }),
		InstanceType:  h.Labels[corev1.LabelInstanceType],
		Ready:         cluster.NodeReady(h.Node),
		Cordoned:      h.Spec.Unschedulable,
		CPU:           overview.Usage{Allocatable: h.Status.Allocatable.Cpu().MilliValue()},
		Memory:        overview.Usage{Allocatable: h.Status.Allocatable.Memory().Value()},
	}
	// Releases before 3.9 have no role labels, so the roles are also derived from the inventory and the infra selector.
	roles := sets.New(cluster.Roles(h.Node)...)
	if h.master {
		roles.Insert("master")
		n.Purpose = subscription.ControlPlane
	}
	if infra := c.isInfra(h); infra == yes {
		roles.Insert("infra")
		n.Purpose = subscription.Infra // Unlike in OpenShift 4, a master is often meant to be an infra node too.
	} else if infra == no && !h.master && !c.release.hasRoleLabels() && h.schedulable != no {
		roles.Insert("compute")
	}
	n.Roles = sets.List(roles)
	n.Count = subscription.Node{Name: n.Name, Role: n.Purpose, Zone: n.Zone, Reason: notCounted}
	return n
}

func (c *Cluster) describeComponent(comp component) overview.Component {
	described := overview.Component{Name: comp.name, Object: comp.ref(), Unknown: comp.unknown}
	pins := sets.New[overview.Pin]()
	selectors := sets.New[string]()
	nodes := sets.New[string]()
	for _, p := range comp.placements {
		eligible := c.eligibleHosts(p)
		described.Unknown = cmp.Or(described.Unknown, eligible.unknown)
		pins.Insert(c.pinOf(p))
		selectors.Insert(p.String())
		nodes.Insert(phrase.Names(eligible.hosts)...)
	}
	described.Selectors = sets.List(selectors.Delete(""))
	described.Nodes = sets.List(nodes)
	switch {
	case pins.Has(overview.PinUnknown):
		described.Pinned = overview.PinUnknown
	case len(pins) == 1:
		described.Pinned = sets.List(pins)[0]
	case pins.Has(overview.PinnedToInfra):
		described.Pinned = overview.PinnedPartly
	default:
		described.Pinned = overview.PinnedElsewhere
	}
	return described
}

func (c *Cluster) pinOf(p placement) overview.Pin {
	switch eligible := c.eligibleHosts(p); {
	case p.isEmpty():
		return overview.NotPinned
	case len(eligible.nonInfra) > 0:
		return overview.PinnedElsewhere
	case p.unknown == "" && labels.Equals(p.Set, c.infraSelector.Set):
		return overview.PinnedToInfra
	case eligible.unknown != "":
		return overview.PinUnknown
	case len(eligible.hosts) == 0:
		return overview.PinnedElsewhere
	}
	return overview.PinnedToInfra
}
