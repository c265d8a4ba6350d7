// Package inventory reads Ansible inventories as Ansible does: INI, YAML and the output of `ansible-inventory --list`,
// with their group_vars and host_vars. It runs no program and expands no Jinja template.
//
// Inventories contain passwords, so no error quotes a line or a value.
package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Every inventory has these two groups.
const (
	allGroup       = "all"
	ungroupedGroup = "ungrouped"
)

// Inventory holds the hosts, groups and variables of an Ansible inventory.
type Inventory struct {
	// Paths are the files that define the hosts.
	Paths []string
	// Encrypted lists the variable files that could not be read because Ansible Vault has encrypted them.
	Encrypted []string
	// Warnings describe the input that was skipped, as Ansible would skip it.
	Warnings []string

	hosts  map[string]*host
	groups map[string]*group
	// hostNames lists the hosts in the order in which they first appear.
	hostNames []string
	// hostEntries counts a host once for each time that it is listed. It is limited, because ranges let a small file list
	// millions of hosts.
	hostEntries int
	// appender adds variables at the end of the first file. It is nil unless that file is INI.
	appender editor
	// assigned has the values that were passed to With. They override every file.
	assigned map[hostVarKey]any
}

// hostVarKey identifies one variable of one host.
type hostVarKey struct{ host, name string }

type host struct {
	name   string
	groups []*group
	// blocks are the host's own variables and inherited are those of its groups. Later blocks take precedence.
	blocks, inherited []*varBlock
}

type group struct {
	name              string
	hosts             []*host
	parents, children []*group
	// blocks are the group's variables from the inventory files, and groupVarsBlocks are those from group_vars.
	blocks, groupVarsBlocks []*varBlock
	// depth is the length of the longest path from the group "all".
	depth int
	// position is the line that gives the group its first child. An error about a cycle of groups refers to it.
	position Position
}

// varBlock is a set of variables that are written together: a host's line, an INI section or a YAML mapping.
type varBlock struct {
	vars map[string]Var
	// hostCount is the number of hosts that the block defines host variables for. It is above 1 for a range of hosts, and 0
	// for group variables.
	hostCount int
	// group is the group under which the hosts of the block are listed. It is "" for a file in host_vars.
	group string
	// editor is nil if the block cannot be edited line by line.
	editor   editor
	position Position
}

// Position is a line of a file.
type Position struct {
	File string
	// Line starts at 1. It is 0 for the JSON output of ansible-inventory.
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

// Vault is the placeholder for a value that Ansible Vault has encrypted.
type Vault struct{}

func newInventory() *Inventory {
	inv := &Inventory{hosts: map[string]*host{}, groups: map[string]*group{}}
	inv.ensureGroup(allGroup)
	inv.ensureGroup(ungroupedGroup)
	return inv
}

// Hosts returns the hosts of a group, followed by those of its descendants. It returns nil for an unknown group.
func (inv *Inventory) Hosts(name string) []string {
	if inv.groups[name] == nil {
		return nil
	}
	var names []string
	seen := map[*host]bool{}
	for _, member := range walkGroups(childrenOf, inv.groups[name]) {
		for _, h := range member.hosts {
			if !seen[h] {
				seen[h] = true
				names = append(names, h.name)
			}
		}
	}
	return names
}

// Groups returns the names of all groups, sorted.
func (inv *Inventory) Groups() []string { return slices.Sorted(maps.Keys(inv.groups)) }

// Var returns the definition of a variable that takes precedence for a host.
func (inv *Inventory) Var(hostName, name string) (Var, bool) {
	v, b := inv.lookup(hostName, name)
	if value, ok := inv.assigned[hostVarKey{host: hostName, name: name}]; ok {
		return Var{Value: value, Position: v.Position}, true
	}
	return v, b != nil
}

// lookup returns the definition of a variable that takes precedence for a host, and its block, which is nil if there is no
// definition.
func (inv *Inventory) lookup(hostName, name string) (Var, *varBlock) {
	if h := inv.hosts[hostName]; h != nil {
		for _, blocks := range [][]*varBlock{h.blocks, h.inherited} {
			for _, b := range slices.Backward(blocks) {
				if v, ok := b.vars[name]; ok {
					return v, b
				}
			}
		}
	}
	return Var{}, nil
}

func (inv *Inventory) ensureGroup(name string) *group {
	if inv.groups[name] == nil {
		inv.groups[name] = &group{name: name}
	}
	return inv.groups[name]
}

func (g *group) addChild(child *group, at Position) {
	g.children = append(g.children, child)
	child.parents = append(child.parents, g)
	g.position = cmp.Or(g.position, at)
}

// addHosts adds hosts to a group, and gives them the variables of a block.
func (inv *Inventory) addHosts(g *group, names []string, b *varBlock) error {
	inv.hostEntries += len(names)
	if inv.hostEntries > maxHostEntries {
		return b.position.errorf("the inventory names more than %d hosts in total", maxHostEntries)
	}
	b.hostCount = len(names)
	b.group = g.name
	for _, name := range names {
		h := inv.hosts[name]
		if h == nil {
			h = &host{name: name}
			inv.hosts[name] = h
			inv.hostNames = append(inv.hostNames, name)
		}
		h.blocks = append(h.blocks, b)
		// Membership of "all" and "ungrouped" is implicit, and resolve works it out after all files have been read.
		if g.name != allGroup && g.name != ungroupedGroup {
			h.groups = append(h.groups, g)
			g.hosts = append(g.hosts, h)
		}
	}
	return nil
}

// walkGroups returns the start groups and every group that next leads to, breadth first and without duplicates.
func walkGroups(next func(*group) []*group, start ...*group) []*group {
	var found []*group
	seen := map[*group]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if g := queue[0]; !seen[g] {
			seen[g] = true
			found = append(found, g)
			queue = append(queue, next(g)...)
		}
	}
	return found
}

func childrenOf(g *group) []*group { return g.children }
func parentsOf(g *group) []*group  { return g.parents }
