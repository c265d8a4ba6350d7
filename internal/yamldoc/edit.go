package yamldoc

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// span returns a node's span, which is empty if the node is new.
func (t *editor) span(n *yaml.Node) *span {
	if t.spans[n] == nil {
		t.spans[n] = &span{}
	}
	return t.spans[n]
}

// replaceNode gives next the span of old, so that it is rendered with the comments of old. It returns next.
func (t *editor) replaceNode(old, next *yaml.Node) *yaml.Node {
	t.spans[next] = t.span(old)
	return next
}

// edit returns n with change applied to the node at path. If that node is missing, change receives null.
func (t *editor) edit(n *yaml.Node, path []string, change func(*editor, *yaml.Node) *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return change(t, n)
	}
	mapping := t.writable(n)
	valueSlot := t.valueSlot(mapping, path[0])
	*valueSlot = t.edit(*valueSlot, path[1:], change)
	return mapping
}

// writable returns a private copy of a mapping or list, which may be modified. For null it returns a new mapping.
func (t *editor) writable(n *yaml.Node) *yaml.Node {
	target := Resolve(n)
	if target.Kind == yaml.ScalarNode {
		return t.replaceNode(n, &yaml.Node{Kind: yaml.MappingNode})
	}
	c := shallowCopy(n)
	if n.Kind == yaml.AliasNode {
		c = copyExpanded(target)
	}
	if t.aliased[n] {
		c.Anchor = "" // repairAliases moves the anchor and the old value to the first alias.
	}
	if len(c.Content) == 0 || len(slices.DeleteFunc(slices.Clone(t.span(n).body), isCommentOrBlank)) > 1 {
		c.Style &^= yaml.FlowStyle // Flow style would be rendered as one long line.
	}
	return t.replaceNode(n, c)
}

func shallowCopy(n *yaml.Node) *yaml.Node {
	c := *n
	c.Content = slices.Clone(n.Content)
	return &c
}

// valueSlot returns a pointer to the value of a key in a writable mapping, and adds the key if it is missing.
func (t *editor) valueSlot(mapping *yaml.Node, name string) **yaml.Node {
	e, found := lookup(mapping, name)
	if !found {
		mapping.Content = append(mapping.Content, newNode(name), newNode(nil))
		return &mapping.Content[len(mapping.Content)-1]
	}
	if e.Merged {
		// Overriding the merged key would be shorter, but the strict decoder of Kubernetes rejects that as a duplicate key.
		t.inlineMerge(mapping, e.index)
		e, _ = lookup(mapping, name)
	}
	return &mapping.Content[e.index+1]
}

// remove deletes every definition of a key from a writable mapping.
func (t *editor) remove(mapping *yaml.Node, name string) {
	effective, _ := lookup(mapping, name)
	for e, found := effective, true; found; e, found = lookup(mapping, name) {
		if e.Merged {
			t.inlineMerge(mapping, e.index)
			continue
		}
		mapping.Content = slices.Delete(mapping.Content, e.index, e.index+2)
		kept := t.span(e.Value).above
		if e.Value != effective.Value {
			kept = t.comments(e.Value) // Source does not save an overridden value, so keep its comments here.
		}
		if !isBlank(strings.Join(kept, "")) {
			t.keepComments(mapping, e.index, kept, t.span(e.Value).indent)
		}
	}
}

// inlineMerge replaces the "<<" key at index in a writable mapping with the entries that it merges in.
func (t *editor) inlineMerge(mapping *yaml.Node, index int) {
	var pairs []*yaml.Node
	for _, e := range Entries(mapping) {
		if e.index == index && !e.Overridden {
			pairs = append(pairs, copyOrAlias(e.Key), copyOrAlias(e.Value))
		}
	}
	merge := mapping.Content[index+1]
	mapping.Content = slices.Replace(mapping.Content, index, index+2, pairs...)
	t.keepComments(mapping, index, t.comments(merge), t.span(merge).indent)
}

// comments returns every comment above and inside an entry.
func (t *editor) comments(n *yaml.Node) []string {
	s := t.span(n)
	lines := slices.Clone(s.above)
	if s.lineComment != "" {
		lines = append(lines, pad(s.indent)+strings.TrimSpace(s.lineComment))
	}
	for _, child := range n.Content {
		lines = append(lines, t.comments(child)...)
	}
	return append(lines, s.below...)
}

// keepComments moves the comments of a removed entry above the entry at index, or to the end of the mapping. indent is the
// indentation of the removed entry.
func (t *editor) keepComments(mapping *yaml.Node, index int, lines []string, indent int) {
	lines = limitIndent(lines, indent)
	if index < len(mapping.Content) {
		next := t.span(mapping.Content[index+1])
		if next.body == nil && next.above == nil {
			next.indent = indent
		}
		next.above = append(addIndent(lines, next.indent-indent), next.above...)
		return
	}
	// With less indentation, the comments would be read as belonging to whatever follows the mapping.
	lines = limitIndent(addIndent(lines, indent), indent)
	parent := t.span(mapping)
	parent.below = append(lines, parent.below...)
}

// update returns a node with the value want that reuses as much of n as possible. have is the value of n.
func (t *editor) update(n *yaml.Node, have, want any) *yaml.Node {
	if reflect.DeepEqual(have, want) {
		return n
	}
	if reflect.TypeOf(have) == reflect.TypeOf(want) {
		switch want := want.(type) {
		case map[string]any:
			return t.updateMapping(t.writable(n), have.(map[string]any), want)
		case []any:
			return t.updateList(t.writable(n), have.([]any), want)
		}
	}
	next := newNode(want)
	if _, ok := want.(string); ok && n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		next.Style = n.Style &^ yaml.TaggedStyle
	}
	return t.replaceNode(n, next)
}

func (t *editor) updateMapping(mapping *yaml.Node, have, want map[string]any) *yaml.Node {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if old, found := have[name]; !found || !reflect.DeepEqual(old, want[name]) {
			valueSlot := t.valueSlot(mapping, name)
			*valueSlot = t.update(*valueSlot, old, want[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(have)) {
		if _, stays := want[name]; !stays {
			t.remove(mapping, name)
		}
	}
	return mapping
}

func (t *editor) updateList(list *yaml.Node, have, want []any) *yaml.Node {
	unused := list.Content
	list.Content = nil
	for _, value := range want {
		item := newNode(value)
		for i, old := range unused {
			if old != nil && reflect.DeepEqual(have[i], value) {
				item, unused[i] = old, nil
				break
			}
		}
		list.Content = append(list.Content, item)
	}
	return list
}
