package openshift3

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
)

// ReplacementLayout proposes a layout for the OpenShift 4 cluster that replaces this cluster.
func (c *Cluster) ReplacementLayout() result.ReplacementLayout {
	infra, _ := c.hosts.where(c.isInfra)
	layout := result.ReplacementLayout{
		Cluster:    c.identity(),
		InfraHosts: phrase.Names(infra),
		Replicas:   max(len(infra), minInfraNodes),
		Unknown:    c.Overview().NodesUnseen,
		// OpenShift 4 always has these components, and its monitoring also replaces the metrics component.
		Components: []string{routerName, "registry", "monitoring"},
	}
	layout.Zones = sets.List(infra.zones(func(h *host) string { return cluster.Zone(h.Node) }).Delete(""))
	for _, comp := range c.components {
		if comp.name == "logging" {
			layout.Components = append(layout.Components, comp.name)
		} else if shard, ok := strings.CutPrefix(comp.name, routerName+"/"); ok && shard != routerName {
			layout.RouterShards = append(layout.RouterShards, shard)
		}
	}
	if c.hasInventory() {
		gluster := slices.Concat(c.vars.inventory.Hosts("glusterfs"), c.vars.inventory.Hosts("glusterfs_registry"))
		layout.GlusterHosts = sets.New(gluster...).Len()
	}
	return layout
}
