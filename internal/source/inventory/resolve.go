package inventory

import (
	"cmp"
	"slices"
	"strings"
)

// resolve completes the tree of groups, and lines up each host's variables by Ansible's precedence: the inventory's
// groups, then group_vars, then the host's own lines, then host_vars.
func (inv *Inventory) resolve(dirs []varsDir) error {
	if err := inv.measure(); err != nil {
		return err
	}
	for _, dir := range dirs {
		for name, blocks := range dir.groups {
			inv.groups[name].files = append(inv.groups[name].files, blocks...)
		}
	}
	lone := inv.groups[ungrouped]
	inherited := map[string][]*block{} // Most hosts are in the same groups as many others.
	for _, h := range inv.order {
		if len(h.groups) == 0 {
			h.groups, lone.hosts = []*group{lone}, append(lone.hosts, h)
		}
		var key strings.Builder
		for _, g := range h.groups {
			key.WriteString(g.name + "\x00")
		}
		if _, ok := inherited[key.String()]; !ok {
			inherited[key.String()] = inherit(h.groups, dirs)
		}
		h.inherited = inherited[key.String()]
		for _, dir := range dirs {
			h.blocks = append(h.blocks, dir.hosts[h.name]...)
		}
	}
	return nil
}

func inherit(direct []*group, dirs []varsDir) (blocks []*block) {
	groups := reach(direct, func(g *group) []*group { return g.parents })
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.name, b.name))
	})
	for _, g := range groups {
		blocks = append(blocks, g.blocks...)
	}
	// The first is "all", whose files come before those of any other group in any directory.
	for _, tier := range [][]*group{groups[:1], groups[1:]} {
		for _, dir := range dirs {
			for _, g := range tier {
				blocks = append(blocks, dir.groups[g.name]...)
			}
		}
	}
	return blocks
}

// measure gives each group the length of its longest path from "all", and finds cycles.
func (inv *Inventory) measure() error {
	root, names := inv.groups[all], inv.Groups()
	waiting := map[*group]int{}
	for _, name := range names {
		g := inv.groups[name]
		if g != root && len(g.parents) == 0 {
			root.adopt(g, Position{})
		}
		waiting[g] = len(g.parents)
	}
	if len(root.parents) > 0 {
		return root.parents[0].place.errorf("the group all cannot be a child of %s", root.parents[0].name)
	}
	for queue := []*group{root}; len(queue) > 0; queue = queue[1:] {
		for _, child := range queue[0].children {
			child.depth = max(child.depth, queue[0].depth+1)
			if waiting[child]--; waiting[child] == 0 {
				queue = append(queue, child)
			}
		}
	}
	stuck := func(g *group) bool { return waiting[g] > 0 }
	for _, name := range names {
		if g := inv.groups[name]; stuck(g) {
			// It may only hang from a cycle. Going up leads into it.
			for seen := map[*group]bool{}; !seen[g]; g = g.parents[slices.IndexFunc(g.parents, stuck)] {
				seen[g] = true
			}
			return g.place.errorf("the group %s is among its own descendants", g.name)
		}
	}
	return nil
}
