package yamldoc

import (
	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/lists"
)

// copyOrAlias returns a node with the same value as n and no comments, for use elsewhere in the document. It is an alias if
// n is a mapping or list with an anchor.
func copyOrAlias(n *yaml.Node) *yaml.Node {
	if target := Resolve(n); target.Anchor != "" {
		if target.Kind == yaml.ScalarNode {
			return copyExpanded(target)
		}
		return &yaml.Node{Kind: yaml.AliasNode, Value: target.Anchor, Alias: target}
	}
	return copyExpanded(n)
}

// copyExpanded returns a copy of n without its anchor. Unlike copyOrAlias, it never returns an alias in place of n.
func copyExpanded(n *yaml.Node) *yaml.Node {
	c := shallowCopy(n)
	c.Anchor, c.Content = "", lists.Map(n.Content, copyOrAlias)
	return c
}

// repairAliases preserves the value of each alias whose anchor an edit has changed or removed. It replaces the first such
// alias with a copy of the old value and puts the anchor on that copy, so that later aliases refer to the copy. defined maps
// the name of each anchor seen so far to its node.
func (ed *editor) repairAliases(n *yaml.Node, defined map[string]*yaml.Node) *yaml.Node {
	switch {
	case n.Kind == yaml.AliasNode && defined[n.Value] != n.Alias:
		defined[n.Value] = n.Alias
		replacement := ed.replaceNode(n, copyExpanded(n.Alias))
		replacement.Anchor = n.Value
		n = replacement
	case n.Anchor != "":
		defined[n.Anchor] = n
	}
	return ed.mapChildren(n, func(child *yaml.Node) *yaml.Node { return ed.repairAliases(child, defined) })
}

// selfContained returns n without anchors, aliases or merge keys.
func (ed *editor) selfContained(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = ed.replaceNode(n, copyExpanded(n.Alias))
	}
	if n.Anchor != "" {
		n = ed.replaceNode(n, shallowCopy(n))
		n.Anchor = ""
	}
	for i := len(n.Content) - 2; n.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		if isMerge(n.Content[i]) {
			n = ed.replaceNode(n, shallowCopy(n))
			ed.inlineMerge(n, i)
		}
	}
	return ed.mapChildren(n, ed.selfContained)
}

// mapChildren applies transform to each child of n. It returns n if no child changes, and otherwise a copy of n with the new
// children.
func (ed *editor) mapChildren(n *yaml.Node, transform func(*yaml.Node) *yaml.Node) *yaml.Node {
	result := n
	for i, child := range n.Content {
		if next := transform(child); next != child {
			if result == n {
				result = ed.replaceNode(n, shallowCopy(n))
			}
			result.Content[i] = next
		}
	}
	return result
}
