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
	// Shared means that the value is meant for every host of Group. The group variable that Host inherits is then changed,
	// instead of a variable of Host.
	Shared bool
}

// Edit is a change to a file. Line numbers refer to the file as it was read, so edits must be made from the bottom up.
type Edit struct {
	File string `json:"file"`
	// Line is the line at which Remove lines are deleted and Text is inserted. It is 0 if the user must find the place,
	// which is the case for the output of ansible-inventory and for YAML that is shared through an anchor.
	Line   int `json:"line"`
	Remove int `json:"remove"`
	// Text has whole lines. It never repeats a value that could be a password.
	Text []string `json:"text"`
	// For names the host or group that Text is meant for. It is set only if Line is 0.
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
	next.assigned = map[hostVarKey]any{}
	maps.Copy(next.assigned, inv.assigned)
	for _, a := range assignments {
		next.assigned[hostVarKey{host: a.Host, name: a.Name}] = a.Value
	}
	return &next
}

// Edits returns the edits that make the assignments, sorted by file and line. Each host may have only one assignment.
func (inv *Inventory) Edits(assignments ...Assignment) []Edit {
	// Hosts that share a block, such as the hosts of one range, need only one edit if they all get the same value.
	type change struct {
		block *varBlock
		text  string
	}
	changes := make([]change, len(assignments))
	hostsWithChange := map[change]int{}
	for i, a := range assignments {
		changes[i] = change{block: inv.blockToEdit(a), text: yamlEntry(a)}
		hostsWithChange[changes[i]]++
	}
	var edits []Edit
	done := map[change]bool{}
	for i, a := range assignments {
		c := changes[i]
		var edit Edit
		switch {
		case done[c]:
			continue
		case c.block.editor == nil:
		case a.Shared && c.block.hostCount > 0:
			// The user must make this edit, because the same host line may also need an edit for the host's own assignment.
		case a.Shared || hostsWithChange[c] == c.block.hostCount:
			edit = c.block.editor.set(c.block, a)
			done[c] = edit.Line > 0
		default:
			edit = c.block.editor.override(c.block, a)
		}
		if edit.Line == 0 {
			edit = manualEdit(a)
		}
		edit.File = c.block.position.File
		edits = append(edits, edit)
	}
	slices.SortStableFunc(edits, func(a, b Edit) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Remove, b.Remove))
	})
	return mergeInsertions(edits)
}

// manualEdit returns an Edit without a line, for the user to place.
func manualEdit(a Assignment) Edit {
	edit := Edit{Text: []string{yamlEntry(a)}, For: a.Host}
	if a.Shared {
		edit.For = a.Group
	}
	return edit
}

// mergeInsertions combines the edits that insert lines at the same position.
func mergeInsertions(edits []Edit) []Edit {
	merged := []Edit{}
	for _, e := range edits {
		last := len(merged) - 1
		if last < 0 || e.For != merged[last].For || e.File != merged[last].File || e.Line != merged[last].Line || e.Remove > 0 {
			merged = append(merged, e)
			continue
		}
		if e.Text[0] == allVarsHeader && slices.Contains(merged[last].Text, allVarsHeader) {
			e.Text = e.Text[1:] // The section needs only one header.
		}
		merged[last].Text = append(merged[last].Text, e.Text...)
	}
	return merged
}

// blockToEdit returns the block in which an assignment takes effect.
func (inv *Inventory) blockToEdit(a Assignment) *varBlock {
	_, defining := inv.lookup(a.Host, a.Name)
	if defining != nil && (defining.hostCount == 1 || a.Shared) {
		return defining
	}
	if !a.Shared {
		return inv.hostBlockToEdit(a, defining)
	}
	for _, name := range []string{a.Group, allGroup} {
		if g := inv.groups[name]; g != nil && len(g.blocks)+len(g.groupVarsBlocks) > 0 {
			return slices.Concat(g.blocks, g.groupVarsBlocks)[0]
		}
	}
	return &varBlock{position: Position{File: inv.Paths[0]}, editor: inv.appender}
}

// hostBlockToEdit returns the best of a host's own blocks for an assignment. defining is the block that has the variable now,
// or nil. A block with a lower precedence than defining is never chosen, because a value there would have no effect.
func (inv *Inventory) hostBlockToEdit(a Assignment, defining *varBlock) *varBlock {
	blocks := inv.hosts[a.Host].blocks
	if i := slices.Index(blocks, defining); i >= 0 {
		blocks = blocks[i:]
	}
	// Each weight is more than all the lower ones together.
	const editable, underPreferredGroup, forOneHost = 4, 2, 1
	score := func(b *varBlock) (total int) {
		if b.editor != nil {
			total += editable
		}
		groupAndAncestors := walkGroups(parentsOf, inv.groups[cmp.Or(b.group, allGroup)])
		if slices.Contains(groupAndAncestors, inv.groups[a.Group]) {
			total += underPreferredGroup
		}
		if b.hostCount == 1 {
			total += forOneHost
		}
		return total
	}
	return slices.MaxFunc(blocks, func(x, y *varBlock) int { return cmp.Compare(score(x), score(y)) })
}
