package htmlpage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// maxCards is how many nodes of one role are drawn as cards. If there are more, only the nodes with a priority
// get a card, and the rest are drawn as tiles.
const maxCards = 12

var roleTitles = map[subscription.Role]string{
	subscription.Infra: "Infra", subscription.Storage: "Storage", subscription.Worker: "Workers", subscription.ControlPlane: "Control plane",
}

// nodeMap lays the nodes out by role and zone.
type nodeMap struct {
	overview.Overview
	// IDPrefix keeps the IDs of this cluster's elements apart from those of other clusters on the page.
	IDPrefix string
	Rows     []roleRow
	// All has every node, in the order of Rows.
	All []node
	// HasZones is true if any node has a zone, and HasTiles if any is drawn as a tile.
	HasZones, HasTiles bool
}

// roleRow holds the nodes of one role. It has every zone of the cluster, so that the page shows a zone that lacks the role.
type roleRow struct {
	Title, Summary string
	Zones          []zone
}

type zone struct {
	Name         string
	Cards, Tiles []node
}

func newNodeMap(o overview.Overview, newNodes []string, idPrefix string) nodeMap {
	m := nodeMap{Overview: o, IDPrefix: idPrefix}
	zones := map[string]bool{}
	byRole := map[subscription.Role][]node{}
	for i, n := range o.Nodes {
		zones[n.Zone] = true
		if n.Zone != "" {
			m.HasZones = true
		}
		drawn := node{Node: n, New: slices.Contains(newNodes, n.Name), ID: fmt.Sprintf("%snode-%d", idPrefix, i)}
		byRole[n.Purpose] = append(byRole[n.Purpose], drawn)
	}
	for _, role := range overview.Purposes() {
		nodes := byRole[role]
		if len(nodes) == 0 {
			continue
		}
		m.Rows = append(m.Rows, newRoleRow(roleTitles[role], nodes, slices.Sorted(maps.Keys(zones))))
		m.All = append(m.All, nodes...)
		if len(nodes) > maxCards {
			m.HasTiles = true
		}
	}
	return m
}

func newRoleRow(title string, nodes []node, zones []string) roleRow {
	row := roleRow{Title: title, Summary: summarize(nodes), Zones: make([]zone, len(zones))}
	for i, name := range zones {
		row.Zones[i].Name = name
	}
	if len(nodes) > maxCards {
		nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b node) int { return cmp.Compare(b.priority(), a.priority()) })
	}
	for i, n := range nodes {
		z := &row.Zones[slices.Index(zones, n.Zone)]
		if len(nodes) <= maxCards || i < maxCards && n.priority() > 0 {
			z.Cards = append(z.Cards, n)
		} else {
			z.Tiles = append(z.Tiles, n)
		}
	}
	return row
}

func summarize(nodes []node) string {
	statuses := map[string]int{}
	for _, n := range nodes {
		statuses[n.Count.Status()]++
	}
	parts := []string{phrase.Count(len(nodes), "node")}
	for _, status := range slices.Sorted(maps.Keys(statuses)) {
		parts = append(parts, fmt.Sprintf("%d %s", statuses[status], status))
	}
	return strings.Join(parts, " · ")
}

// InfraWorkloads sums up the workloads of all infra and storage nodes, with applications first.
func (m nodeMap) InfraWorkloads() []subscription.Workload {
	var sums []subscription.Workload
	all := lists.FlatMap(lists.Filter(m.All, node.isInfraOrStorage), func(n node) []subscription.Workload { return n.Count.Workloads })
	withoutPodCount := func(w subscription.Workload) subscription.Workload {
		w.Pods = 0
		return w
	}
	for _, same := range lists.GroupBy(all, withoutPodCount) {
		for _, w := range same[1:] {
			same[0].Pods += w.Pods
		}
		sums = append(sums, same[0])
	}
	classes := overview.Classes()
	slices.SortStableFunc(sums, func(a, b subscription.Workload) int {
		return cmp.Or(cmp.Compare(slices.Index(classes, a.Class), slices.Index(classes, b.Class)), a.Object.Compare(b.Object))
	})
	return sums
}
