package yamldoc

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// span returns a node's span, which is empty if the node is new.
func (t *tree) span(n *yaml.Node) *span {
	if t.spans[n] == nil {
		t.spans[n] = &span{}
	}
	return t.spans[n]
}

// succeed gives next the place, and so the comments, of old.
func (t *tree) succeed(old, next *yaml.Node) *yaml.Node {
	t.spans[next] = t.span(old)
	return next
}

// edit returns n with the node at path changed. A missing node is null.
func (t *tree) edit(n *yaml.Node, path []string, change func(*tree, *yaml.Node) *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return change(t, n)
	}
	mapping := t.writable(n)
	slot := t.slot(mapping, path[0])
	*slot = t.edit(*slot, path[1:], change)
	return mapping
}

// writable returns a copy of a mapping or list that nothing else refers to, or
// a new mapping in place of null.
func (t *tree) writable(n *yaml.Node) *yaml.Node {
	target := Resolve(n)
	if target.Kind == yaml.ScalarNode {
		return t.succeed(n, &yaml.Node{Kind: yaml.MappingNode})
	}
	c := shallowCopy(n)
	if n.Kind == yaml.AliasNode {
		c = expand(target)
	}
	if t.aliased[n] {
		c.Anchor = "" // it goes, with the old value, to the first alias
	}
	if len(c.Content) == 0 || len(slices.DeleteFunc(slices.Clone(t.span(n).body), isFiller)) > 1 {
		c.Style &^= yaml.FlowStyle // it would make one long line
	}
	return t.succeed(n, c)
}

func shallowCopy(n *yaml.Node) *yaml.Node {
	c := *n
	c.Content = slices.Clone(n.Content)
	return &c
}

// slot returns where a writable mapping itself holds the value of name.
func (t *tree) slot(mapping *yaml.Node, name string) **yaml.Node {
	e, found := lookup(mapping, name)
	if !found {
		mapping.Content = append(mapping.Content, newNode(name), newNode(nil))
		return &mapping.Content[len(mapping.Content)-1]
	}
	if e.Merged {
		// Overriding it would be shorter, but Kubernetes' strict decoder takes
		// an override for a duplicate key.
		t.unmerge(mapping, e.index)
		e, _ = lookup(mapping, name)
	}
	return &mapping.Content[e.index+1]
}

// remove takes every definition of name out of a writable mapping.
func (t *tree) remove(mapping *yaml.Node, name string) {
	winner, _ := lookup(mapping, name)
	for e, found := winner, true; found; e, found = lookup(mapping, name) {
		if e.Merged {
			t.unmerge(mapping, e.index)
			continue
		}
		mapping.Content = slices.Delete(mapping.Content, e.index, e.index+2)
		kept := t.span(e.Value).lead
		if e.Value != winner.Value {
			kept = t.comments(e.Value) // Source does not record an overridden value
		}
		if !isBlank(strings.Join(kept, "")) {
			t.keepComments(mapping, e.index, kept, t.span(e.Value).indent)
		}
	}
}

// unmerge replaces the "<<" at index of a writable mapping with what it brings in.
func (t *tree) unmerge(mapping *yaml.Node, index int) {
	var pairs []*yaml.Node
	for _, e := range Entries(mapping) {
		if e.index == index && !e.Overridden {
			pairs = append(pairs, borrow(e.Key), borrow(e.Value))
		}
	}
	merge := mapping.Content[index+1]
	mapping.Content = slices.Replace(mapping.Content, index, index+2, pairs...)
	t.keepComments(mapping, index, t.comments(merge), t.span(merge).indent)
}

// comments returns every comment above and inside an entry.
func (t *tree) comments(n *yaml.Node) []string {
	s := t.span(n)
	lines := slices.Clone(s.lead)
	if s.remark != "" {
		lines = append(lines, pad(s.indent)+strings.TrimSpace(s.remark))
	}
	for _, child := range n.Content {
		lines = append(lines, t.comments(child)...)
	}
	return append(lines, s.foot...)
}

// keepComments puts the comments of an entry that stood at indent above the
// entry at index, or at the end of the mapping.
func (t *tree) keepComments(mapping *yaml.Node, index int, lines []string, indent int) {
	lines = clamp(lines, indent)
	if index < len(mapping.Content) {
		next := t.span(mapping.Content[index+1])
		if next.body == nil && next.lead == nil {
			next.indent = indent
		}
		next.lead = append(shift(lines, next.indent-indent), next.lead...)
		return
	}
	// Any further out, they would be read as comments on whatever follows the mapping.
	lines = clamp(shift(lines, indent), indent)
	parent := t.span(mapping)
	parent.foot = append(lines, parent.foot...)
}

// update returns a node that means want, sharing all it can with n, which means have.
func (t *tree) update(n *yaml.Node, have, want any) *yaml.Node {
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
	return t.succeed(n, next)
}

func (t *tree) updateMapping(mapping *yaml.Node, have, want map[string]any) *yaml.Node {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if old, found := have[name]; !found || !reflect.DeepEqual(old, want[name]) {
			slot := t.slot(mapping, name)
			*slot = t.update(*slot, old, want[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(have)) {
		if _, stays := want[name]; !stays {
			t.remove(mapping, name)
		}
	}
	return mapping
}

func (t *tree) updateList(list *yaml.Node, have, want []any) *yaml.Node {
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
