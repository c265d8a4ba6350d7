package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
)

// priority returns ansible_group_priority, which orders groups of the same depth. Ansible reads it from the inventory files,
// but not from group_vars.
func (g *group) priority() int {
	for _, b := range slices.Backward(g.blocks) {
		if v, ok := b.vars["ansible_group_priority"]; ok {
			if n, err := strconv.Atoi(fmt.Sprint(v.Value)); err == nil {
				return n
			}
		}
	}
	return 1 // This is Ansible's default.
}

// resolve completes the group hierarchy, and orders each host's variables by Ansible's precedence, from lowest to
// highest: group variables in the inventory, group_vars, host variables in the inventory, host_vars.
func (inv *Inventory) resolve(dirs []varsDir) error {
	if err := inv.computeDepths(); err != nil {
		return err
	}
	for _, dir := range dirs {
		for name, blocks := range dir.groups {
			inv.groups[name].groupVarsBlocks = append(inv.groups[name].groupVarsBlocks, blocks...)
		}
	}
	ungrouped := inv.groups[ungroupedGroup]
	inherited := map[string][]*varBlock{} // This is a cache, because many hosts are in the same groups.
	for _, name := range inv.hostNames {
		h := inv.hosts[name]
		if len(h.groups) == 0 {
			h.groups = []*group{ungrouped}
			ungrouped.hosts = append(ungrouped.hosts, h)
		}
		key := strings.Join(lists.Map(h.groups, func(g *group) string { return g.name }), "\x00")
		if _, ok := inherited[key]; !ok {
			inherited[key] = inheritedBlocks(h.groups, dirs)
		}
		h.inherited = inherited[key]
		for _, dir := range dirs {
			h.blocks = append(h.blocks, dir.hosts[h.name]...)
		}
	}
	return nil
}

// inheritedBlocks returns the variables that a member of these groups inherits, from the lowest to the highest precedence.
func inheritedBlocks(direct []*group, dirs []varsDir) []*varBlock {
	groups := walkGroups(parentsOf, direct...)
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.depth, b.depth), cmp.Compare(a.priority(), b.priority()), cmp.Compare(a.name, b.name))
	})
	blocks := lists.FlatMap(groups, func(g *group) []*varBlock { return g.blocks })
	// The first group is "all". Its group_vars have lower precedence than those of any other group in any directory.
	for _, tier := range [][]*group{groups[:1], groups[1:]} {
		for _, dir := range dirs {
			for _, g := range tier {
				blocks = append(blocks, dir.groups[g.name]...)
			}
		}
	}
	return blocks
}

// computeDepths gives each group the length of its longest path from "all", and reports cycles.
func (inv *Inventory) computeDepths() error {
	root := inv.groups[allGroup]
	names := inv.Groups()
	unvisitedParents := map[*group]int{}
	for _, name := range names {
		g := inv.groups[name]
		if g != root && len(g.parents) == 0 {
			root.addChild(g, Position{})
		}
		unvisitedParents[g] = len(g.parents)
	}
	if len(root.parents) > 0 {
		return root.parents[0].position.errorf("the group all cannot be a child of %s", root.parents[0].name)
	}
	for queue := []*group{root}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		for _, child := range parent.children {
			child.depth = max(child.depth, parent.depth+1)
			unvisitedParents[child]--
			if unvisitedParents[child] == 0 {
				queue = append(queue, child)
			}
		}
	}
	unreached := func(g *group) bool { return unvisitedParents[g] > 0 }
	for _, name := range names {
		if g := inv.groups[name]; unreached(g) {
			// The group may only be a descendant of a cycle. Following its parents leads to a group in the cycle.
			seen := map[*group]bool{}
			for !seen[g] {
				seen[g] = true
				g, _ = lists.Find(g.parents, unreached)
			}
			return g.position.errorf("the group %s is its own descendant", g.name)
		}
	}
	return nil
}
