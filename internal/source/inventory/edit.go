package inventory

import (
	"cmp"
	"maps"
	"slices"
)

// Assignment sets a variable for a host.
type Assignment struct {
	Host, Name string
	Value      any
	// Group is the group of Host under which a new variable should preferably be added.
	Group string
	// Shared means that the value is meant for all of Group, so the definition that Host inherits is changed.
	Shared bool
}

// Edit is a change to a file. Line numbers refer to the file as it was read, so edits must be made from the bottom up.
type Edit struct {
	File string `json:"file"`
	// Line is where Remove lines are deleted and Text is inserted. It is 0 if the user must find the place, as in the
	// output of ansible-inventory or in YAML that is shared through an anchor.
	Line   int `json:"line"`
	Remove int `json:"remove"`
	// Text has whole lines. It never repeats a value that could be a password.
	Text []string `json:"text"`
	// For names the host or the group, if Line is 0.
	For string `json:"for,omitempty"`
}

// editor edits a varBlock in the syntax of its file. An Edit whose Line is 0 means that the edit is not possible.
type editor interface {
	// set changes the variable for every host that the block applies to.
	set(b *varBlock, a Assignment) Edit
	// override changes the variable for only one of the block's hosts.
	override(b *varBlock, a Assignment) Edit
}

// With returns the inventory as it would be after the Edits for these assignments.
func (inv *Inventory) With(assignments ...Assignment) *Inventory {
	next := *inv
	next.assigned = map[[2]string]any{}
	maps.Copy(next.assigned, inv.assigned)
	for _, a := range assignments {
		next.assigned[[2]string{a.Host, a.Name}] = a.Value
	}
	return &next
}

// Edits returns the edits that make the assignments, sorted by file and line. Each host may have only one assignment.
func (inv *Inventory) Edits(assignments ...Assignment) []Edit {
	type change struct {
		*varBlock
		text string
	}
	changes, assignmentCount := make([]change, len(assignments)), map[change]int{}
	for i, a := range assignments {
		changes[i] = change{inv.blockToEdit(a), yamlEntry(a)}
		assignmentCount[changes[i]]++
	}
	var edits []Edit
	done := map[change]bool{}
	for i, a := range assignments {
		var e Edit
		switch c := changes[i]; {
		case done[c]:
			continue
		case c.editor == nil:
		case a.Shared && c.hostCount > 0:
			// The user must make this edit, because the same host line may also need an edit for the host's own assignment.
		case a.Shared || assignmentCount[c] == c.hostCount:
			e = c.editor.set(c.varBlock, a)
			done[c] = e.Line > 0
		default:
			e = c.editor.override(c.varBlock, a)
		}
		if e.Line == 0 {
			e = Edit{Text: []string{changes[i].text}, For: a.Host}
			if a.Shared {
				e.For = a.Group
			}
		}
		e.File = changes[i].position.File
		edits = append(edits, e)
	}
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Remove, b.Remove))
	})
	return mergeInsertions(edits)
}

// mergeInsertions combines the edits that insert lines at the same position.
func mergeInsertions(edits []Edit) []Edit {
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

// blockToEdit returns the block in which an assignment takes effect.
func (inv *Inventory) blockToEdit(a Assignment) *varBlock {
	_, defining := inv.lookup(a.Host, a.Name)
	if defining != nil && (defining.hostCount == 1 || a.Shared) {
		return defining
	}
	if !a.Shared {
		// Any of the host's own blocks works, from the defining block on. The criteria are in order of importance.
		blocks := inv.hosts[a.Host].blocks
		score := func(b *varBlock) (n int) {
			ancestors := walkGroups(parentsOf, inv.groups[cmp.Or(b.group, all)])
			for _, good := range []bool{b.editor != nil, slices.Contains(ancestors, inv.groups[a.Group]), b.hostCount == 1} {
				if n *= 2; good {
					n++
				}
			}
			return n
		}
		return slices.MaxFunc(blocks[max(slices.Index(blocks, defining), 0):], func(a, b *varBlock) int { return score(a) - score(b) })
	}
	for _, name := range []string{a.Group, all} {
		if g := inv.groups[name]; g != nil && len(g.blocks)+len(g.fileBlocks) > 0 {
			return slices.Concat(g.blocks, g.fileBlocks)[0]
		}
	}
	return &varBlock{position: Position{File: inv.Paths[0]}, editor: inv.appender}
}
