package inventory

import (
	"cmp"
	"maps"
	"slices"
)

// Assignment gives a variable a value for a host.
type Assignment struct {
	Host, Name string
	Value      any
	// Group is the group of Host under which a variable is best added.
	Group string
	// Shared says that the value is for all of Group, and so is changed wherever Host gets it from.
	Shared bool
}

// Edit is a change to a file. Its numbers are those of the file as it was read, so edits are made from the bottom up.
type Edit struct {
	File string `json:"file"`
	// Line is where Text starts once Remove lines have been taken out there. It is 0 if the place must be found by
	// hand, as in a listing or in YAML that is shared through an anchor.
	Line   int `json:"line"`
	Remove int `json:"remove"`
	// Text is whole lines. It never repeats a value that could be a password.
	Text []string `json:"text"`
	// For names the host or the group, if Line is 0.
	For string `json:"for,omitempty"`
}

// writer changes a block in its own syntax. An Edit without a Line means that it cannot.
type writer interface {
	// set changes the variable for all whom the block serves.
	set(b *block, a Assignment) Edit
	// override changes it for one of the block's hosts.
	override(b *block, a Assignment) Edit
}

// With returns the inventory as it reads once the Edits of these assignments are made.
func (inv *Inventory) With(assignments ...Assignment) *Inventory {
	next := *inv
	next.assigned = map[[2]string]any{}
	maps.Copy(next.assigned, inv.assigned)
	for _, a := range assignments {
		next.assigned[[2]string{a.Host, a.Name}] = a.Value
	}
	return &next
}

// Edits returns the changes that carry out assignments, by file and line. A host takes one assignment at most.
func (inv *Inventory) Edits(assignments ...Assignment) []Edit {
	type change struct {
		*block
		text string
	}
	changes, takers := make([]change, len(assignments)), map[change]int{}
	for i, a := range assignments {
		changes[i] = change{inv.home(a), a.Name + ": " + spell(a.Value)}
		takers[changes[i]]++
	}
	var edits []Edit
	done := map[change]bool{}
	for i, a := range assignments {
		var e Edit
		switch c := changes[i]; {
		case done[c]:
			continue
		case c.writer == nil:
		case a.Shared && c.hosts > 0:
			// One line may have to take a host's own assignment too.
		case a.Shared || takers[c] == c.hosts:
			e = c.writer.set(c.block, a)
			done[c] = e.Line > 0
		default:
			e = c.writer.override(c.block, a)
		}
		if e.Line == 0 {
			e = Edit{Text: []string{changes[i].text}, For: a.Host}
			if a.Shared {
				e.For = a.Group
			}
		}
		e.File = changes[i].place.File
		edits = append(edits, e)
	}
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Remove, b.Remove))
	})
	return join(edits)
}

// join makes one edit of those that add lines at the same place.
func join(edits []Edit) []Edit {
	joined := []Edit{}
	for _, e := range edits {
		n := len(joined) - 1
		if n < 0 || e.For != joined[n].For || e.File != joined[n].File || e.Line != joined[n].Line || e.Remove > 0 {
			joined = append(joined, e)
			continue
		}
		if e.Text[0] == allVars && slices.Contains(joined[n].Text, allVars) {
			e.Text = e.Text[1:]
		}
		joined[n].Text = append(joined[n].Text, e.Text...)
	}
	return joined
}

// home returns the block in which an assignment takes effect.
func (inv *Inventory) home(a Assignment) *block {
	_, defining := inv.lookup(a.Host, a.Name)
	if defining != nil && (defining.hosts == 1 || a.Shared) {
		return defining
	}
	if !a.Shared {
		// Any of the host's own blocks will do, from the defining one on.
		blocks := inv.hosts[a.Host].blocks
		fitness := func(b *block) (n int) {
			within := reach([]*group{inv.groups[cmp.Or(b.group, all)]}, func(g *group) []*group { return g.parents })
			for _, good := range []bool{b.writer != nil, slices.Contains(within, inv.groups[a.Group]), b.hosts == 1} {
				if n *= 2; good {
					n++
				}
			}
			return n
		}
		return slices.MaxFunc(blocks[max(slices.Index(blocks, defining), 0):], func(a, b *block) int { return fitness(a) - fitness(b) })
	}
	for _, name := range []string{a.Group, all} {
		if g := inv.groups[name]; g != nil && len(g.blocks)+len(g.files) > 0 {
			return slices.Concat(g.blocks, g.files)[0]
		}
	}
	return &block{place: Position{File: inv.Paths[0]}, writer: inv.end}
}
