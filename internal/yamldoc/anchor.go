package yamldoc

import "go.yaml.in/yaml/v3"

// borrow returns a node that means the same as n, for use in another place.
// The comments stay with the original.
func borrow(n *yaml.Node) *yaml.Node {
	if target := Resolve(n); target.Anchor != "" {
		if target.Kind == yaml.ScalarNode {
			return expand(target)
		}
		return &yaml.Node{Kind: yaml.AliasNode, Value: target.Anchor, Alias: target}
	}
	return expand(n)
}

// expand is borrow for a node that must be written out, not aliased.
func expand(n *yaml.Node) *yaml.Node {
	c := shallowCopy(n)
	c.Anchor = ""
	for i, child := range c.Content {
		c.Content[i] = borrow(child)
	}
	return c
}

// relink mends the aliases whose anchor an edit has changed or removed: the
// first takes over the old value and the anchor, and the rest follow it.
// defined holds the node that each anchor names at this point of the text.
func (t *tree) relink(n *yaml.Node, defined map[string]*yaml.Node) *yaml.Node {
	switch {
	case n.Kind == yaml.AliasNode && defined[n.Value] != n.Alias:
		defined[n.Value] = n.Alias
		heir := t.succeed(n, expand(n.Alias))
		heir.Anchor = n.Value
		n = heir
	case n.Anchor != "":
		defined[n.Anchor] = n
	}
	return t.mapChildren(n, func(child *yaml.Node) *yaml.Node { return t.relink(child, defined) })
}

// detach returns n without anchors, aliases or merge keys.
func (t *tree) detach(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = t.succeed(n, expand(n.Alias))
	}
	if n.Anchor != "" {
		n = t.succeed(n, shallowCopy(n))
		n.Anchor = ""
	}
	for i := len(n.Content) - 2; n.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		if isMerge(n.Content[i]) {
			n = t.succeed(n, shallowCopy(n))
			t.unmerge(n, i)
		}
	}
	return t.mapChildren(n, t.detach)
}

// mapChildren returns n, or a copy of it if f changes a child.
func (t *tree) mapChildren(n *yaml.Node, f func(*yaml.Node) *yaml.Node) *yaml.Node {
	result := n
	for i, child := range n.Content {
		if next := f(child); next != child {
			if result == n {
				result = t.succeed(n, shallowCopy(n))
			}
			result.Content[i] = next
		}
	}
	return result
}
