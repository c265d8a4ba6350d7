// Package inventory reads Ansible inventories as Ansible does: INI, YAML and the output of `ansible-inventory --list`,
// with their group_vars and host_vars. It runs nothing and expands no template.
//
// Inventories hold passwords, so no error quotes a line or a value.
package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// The groups that every inventory has.
const (
	all       = "all"
	ungrouped = "ungrouped"
)

// Inventory is hosts in groups, with variables.
type Inventory struct {
	// Paths name the files that define its hosts.
	Paths []string
	// Encrypted names the variable files that Ansible Vault hides.
	Encrypted []string
	// Warnings name what Ansible skips, and so do we.
	Warnings []string

	hosts  map[string]*host
	groups map[string]*group
	// order has the hosts as they first appear.
	order []*host
	// mentions counts the hosts of every line, to bound the work that a small file can ask for.
	mentions int
	// end adds variables to the first file, if that is INI.
	end writer
	// assigned beats everything that was read.
	assigned map[[2]string]any
}

type host struct {
	name   string
	groups []*group
	// blocks are its own variables and inherited those of its groups, each in rising order of precedence.
	blocks, inherited []*block
}

type group struct {
	name              string
	hosts             []*host
	parents, children []*group
	// blocks are its variables in the inventory, and files those in group_vars.
	blocks, files []*block
	depth         int
	// place is where it is first given a child.
	place Position
}

// block is variables that are written together: a host's line, a section or a mapping.
type block struct {
	vars map[string]Var
	// hosts counts the hosts whose own variables these are. It is 0 for a group's.
	hosts int
	// group is the one under which those hosts are listed. It is "" in host_vars.
	group string
	// writer is nil where lines cannot be changed one by one.
	writer writer
	place  Position
}

// Place is a line of a file.
type Position struct {
	File string
	// Line starts at 1. It is 0 where the format has no lines to speak of.
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", p, fmt.Errorf(format, args...))
}

// Var is a variable. Its Value is nil, a bool, a string, a json.Number, a Vault, a []any or a map[string]any.
type Var struct {
	Value any
	Position
}

// Vault stands for a value that Ansible Vault has encrypted.
type Vault struct{}

func newInventory() *Inventory {
	inv := &Inventory{hosts: map[string]*host{}, groups: map[string]*group{}}
	inv.group(all)
	inv.group(ungrouped)
	return inv
}

// Hosts returns the hosts of a group and of its descendants, its own first. A group that does not exist has none.
func (inv *Inventory) Hosts(name string) []string {
	g := inv.groups[name]
	if g == nil {
		return nil
	}
	var names []string
	seen := map[*host]bool{}
	for _, member := range reach([]*group{g}, func(g *group) []*group { return g.children }) {
		for _, h := range member.hosts {
			if !seen[h] {
				seen[h], names = true, append(names, h.name)
			}
		}
	}
	return names
}

// Groups returns the names of all groups, sorted.
func (inv *Inventory) Groups() []string { return slices.Sorted(maps.Keys(inv.groups)) }

// Var returns the definition of a variable that wins for a host.
func (inv *Inventory) Var(hostName, name string) (Var, bool) {
	v, b := inv.lookup(hostName, name)
	if value, ok := inv.assigned[[2]string{hostName, name}]; ok {
		return Var{value, v.Position}, true
	}
	return v, b != nil
}

func (inv *Inventory) lookup(hostName, name string) (Var, *block) {
	if h := inv.hosts[hostName]; h != nil {
		for _, blocks := range [][]*block{h.blocks, h.inherited} {
			for _, b := range slices.Backward(blocks) {
				if v, ok := b.vars[name]; ok {
					return v, b
				}
			}
		}
	}
	return Var{}, nil
}

func (inv *Inventory) group(name string) *group {
	if inv.groups[name] == nil {
		inv.groups[name] = &group{name: name}
	}
	return inv.groups[name]
}

func (g *group) adopt(child *group, at Position) {
	g.children, child.parents, g.place = append(g.children, child), append(child.parents, g), cmp.Or(g.place, at)
}

// add puts hosts in a group, and gives them the variables of a block.
func (inv *Inventory) add(g *group, names []string, b *block) error {
	if inv.mentions += len(names); inv.mentions > maxMentions {
		return b.place.errorf("the inventory names more than %d hosts in all", maxMentions)
	}
	b.hosts, b.group = len(names), g.name
	for _, name := range names {
		h := inv.hosts[name]
		if h == nil {
			h = &host{name: name}
			inv.hosts[name], inv.order = h, append(inv.order, h)
		}
		h.blocks = append(h.blocks, b)
		// Who is ungrouped is known only at the end.
		if g.name != all && g.name != ungrouped {
			h.groups, g.hosts = append(h.groups, g), append(g.hosts, h)
		}
	}
	return nil
}

// reach returns groups and all that next leads to from them, nearest first, once each.
func reach(start []*group, next func(*group) []*group) []*group {
	var found []*group
	seen := map[*group]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if g := queue[0]; !seen[g] {
			seen[g], found, queue = true, append(found, g), append(queue, next(g)...)
		}
	}
	return found
}

// priority orders groups of one depth. It counts in the inventory itself, but not in group_vars.
func (g *group) priority() int {
	for _, b := range slices.Backward(g.blocks) {
		if v, ok := b.vars["ansible_group_priority"]; ok {
			if n, err := strconv.Atoi(fmt.Sprint(v.Value)); err == nil {
				return n
			}
		}
	}
	return 1
}
