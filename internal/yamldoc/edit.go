package yamldoc

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/lists"
)

// editor holds a document during one edit. It never modifies parsed nodes but copies those on the edited path, so every
// node that was not copied can be rendered from its original text.
type editor struct {
	source     string
	root       *yaml.Node
	head, tail []string             // the lines around the root
	spans      map[*yaml.Node]*span // keyed by the node of a mapping's value or of a list item
	aliased    map[*yaml.Node]bool  // the nodes that an alias refers to
	// usualIndent is how far this document indents a mapping, and how far a list, relative to the key above it.
	usualIndent map[yaml.Kind]int
}

func newEditor(d *Doc) *editor {
	ed := &editor{
		source: d.text, root: d.root,
		spans: map[*yaml.Node]*span{}, aliased: map[*yaml.Node]bool{}, usualIndent: map[yaml.Kind]int{},
	}
	walk(d.root, func(n *yaml.Node) { ed.aliased[n.Alias] = true })

	lines := splitLines(strings.TrimPrefix(d.text, bom))
	from, to := rootLineRange(lines)
	ed.head, ed.tail = slices.Clone(lines[:from]), lines[to:]
	root := &span{node: d.root}
	ed.spans[d.root] = root
	if strings.ContainsAny(d.text, unicodeBreaks) || !ed.scanChildren(root, lines, from, to) {
		// The lines cannot be matched with the nodes. Keep the comments by moving them to the top of the document.
		ed.head = append(ed.head, limitIndent(commentsIn(lines[from:to], d.root), 0)...)
	}
	return ed
}

// span returns a node's span, which is empty if the node is new.
func (ed *editor) span(n *yaml.Node) *span {
	if ed.spans[n] == nil {
		ed.spans[n] = &span{}
	}
	return ed.spans[n]
}

// replaceNode gives next the span of old, so that it is rendered with the comments of old. It returns next.
func (ed *editor) replaceNode(old, next *yaml.Node) *yaml.Node {
	ed.spans[next] = ed.span(old)
	return next
}

// edit returns n with change applied to the node at path. If that node is missing, change receives null.
func (ed *editor) edit(n *yaml.Node, path []string, change func(*editor, *yaml.Node) *yaml.Node) *yaml.Node {
	if len(path) == 0 {
		return change(ed, n)
	}
	mapping := ed.writable(n)
	value := ed.valueSlot(mapping, path[0])
	*value = ed.edit(*value, path[1:], change)
	return mapping
}

// writable returns a private copy of a mapping or list, which may be modified. For null it returns a new mapping.
func (ed *editor) writable(n *yaml.Node) *yaml.Node {
	target := Resolve(n)
	if target.Kind == yaml.ScalarNode {
		return ed.replaceNode(n, &yaml.Node{Kind: yaml.MappingNode})
	}
	result := shallowCopy(n)
	if n.Kind == yaml.AliasNode {
		result = copyExpanded(target)
	}
	if ed.aliased[n] {
		result.Anchor = "" // repairAliases moves the anchor and the old value to the first alias.
	}
	// Flow style is rendered on one line, so keep it only for a value that had content and was written on one line.
	contentLines := slices.DeleteFunc(slices.Clone(ed.span(n).body), isCommentOrBlank)
	if len(result.Content) == 0 || len(contentLines) > 1 {
		result.Style &^= yaml.FlowStyle
	}
	return ed.replaceNode(n, result)
}

func shallowCopy(n *yaml.Node) *yaml.Node {
	c := *n
	c.Content = slices.Clone(n.Content)
	return &c
}

// valueSlot returns a pointer to the value of a key in a writable mapping, and adds the key if it is missing.
func (ed *editor) valueSlot(mapping *yaml.Node, name string) **yaml.Node {
	e, found := lookup(mapping, name)
	if !found {
		mapping.Content = append(mapping.Content, newNode(name), newNode(nil))
		return &mapping.Content[len(mapping.Content)-1]
	}
	if e.Merged {
		// Overriding the merged key would be shorter, but the strict decoder of Kubernetes rejects that as a duplicate key.
		ed.inlineMerge(mapping, e.index)
		e, _ = lookup(mapping, name)
	}
	return &mapping.Content[e.index+1]
}

// remove deletes every definition of a key from a writable mapping.
func (ed *editor) remove(mapping *yaml.Node, name string) {
	effective, _ := lookup(mapping, name)
	for e, found := effective, true; found; e, found = lookup(mapping, name) {
		if e.Merged {
			ed.inlineMerge(mapping, e.index)
			continue
		}
		mapping.Content = slices.Delete(mapping.Content, e.index, e.index+2)
		keptComments := ed.span(e.Value).above
		if e.Value != effective.Value {
			// Doc.Source saves only the definition in effect, so Restore could not bring back the comments inside this one.
			keptComments = ed.comments(e.Value)
		}
		if !isBlank(strings.Join(keptComments, "")) {
			ed.keepComments(mapping, e.index, keptComments, ed.span(e.Value).indent)
		}
	}
}

// inlineMerge replaces the "<<" key at index in a writable mapping with the entries that it merges in.
func (ed *editor) inlineMerge(mapping *yaml.Node, index int) {
	var pairs []*yaml.Node
	for _, e := range Entries(mapping) {
		if e.index == index && !e.Overridden {
			pairs = append(pairs, copyOrAlias(e.Key), copyOrAlias(e.Value))
		}
	}
	merge := mapping.Content[index+1]
	mapping.Content = slices.Replace(mapping.Content, index, index+2, pairs...)
	ed.keepComments(mapping, index, ed.comments(merge), ed.span(merge).indent)
}

// comments returns every comment above and inside an entry.
func (ed *editor) comments(n *yaml.Node) []string {
	s := ed.span(n)
	lines := slices.Clone(s.above)
	if s.lineComment != "" {
		lines = append(lines, spaces(s.indent)+strings.TrimSpace(s.lineComment))
	}
	return slices.Concat(lines, lists.FlatMap(n.Content, ed.comments), s.below)
}

// keepComments moves the comments of a removed entry above the entry at index, or to the end of the mapping. indent is the
// indentation of the removed entry.
func (ed *editor) keepComments(mapping *yaml.Node, index int, lines []string, indent int) {
	lines = limitIndent(lines, indent)
	if index < len(mapping.Content) {
		next := ed.span(mapping.Content[index+1])
		if next.body == nil && next.above == nil {
			next.indent = indent
		}
		next.above = append(addIndent(lines, next.indent-indent), next.above...)
		return
	}
	// With less indentation, the comments would be read as belonging to whatever follows the mapping.
	lines = limitIndent(addIndent(lines, indent), indent)
	parent := ed.span(mapping)
	parent.below = append(lines, parent.below...)
}

// update returns a node with the value want that reuses as much of n as possible. have is the value of n.
func (ed *editor) update(n *yaml.Node, have, want any) *yaml.Node {
	if reflect.DeepEqual(have, want) {
		return n
	}
	if reflect.TypeOf(have) == reflect.TypeOf(want) {
		switch want := want.(type) {
		case map[string]any:
			return ed.updateMapping(ed.writable(n), have.(map[string]any), want)
		case []any:
			return ed.updateList(ed.writable(n), have.([]any), want)
		}
	}
	next := newNode(want)
	if _, ok := want.(string); ok && n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		next.Style = n.Style &^ yaml.TaggedStyle
	}
	return ed.replaceNode(n, next)
}

func (ed *editor) updateMapping(mapping *yaml.Node, have, want map[string]any) *yaml.Node {
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if old, found := have[name]; !found || !reflect.DeepEqual(old, want[name]) {
			value := ed.valueSlot(mapping, name)
			*value = ed.update(*value, old, want[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(have)) {
		if _, wanted := want[name]; !wanted {
			ed.remove(mapping, name)
		}
	}
	return mapping
}

// updateList gives a writable list the items in want. It reuses each old item that has a wanted value, so that the item
// keeps its comments.
func (ed *editor) updateList(list *yaml.Node, have, want []any) *yaml.Node {
	unused := list.Content
	list.Content = nil
	for _, value := range want {
		item := newNode(value)
		for i, old := range unused {
			if old != nil && reflect.DeepEqual(have[i], value) {
				item = old
				unused[i] = nil
				break
			}
		}
		list.Content = append(list.Content, item)
	}
	return list
}
