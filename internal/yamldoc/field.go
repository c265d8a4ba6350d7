package yamldoc

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Resolve returns the node that an alias refers to, or n itself if it is not an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether a parsed node is null, or was left empty.
func IsNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// HasAnchor reports whether a node, or one inside it, has an anchor.
func HasAnchor(n *yaml.Node) bool { return n.Anchor != "" || slices.ContainsFunc(n.Content, HasAnchor) }

// Field returns the value of a key in a mapping, or nil. Keys that are merged in with "<<" count, but the mapping's own
// keys take precedence. n may be nil.
func Field(n *yaml.Node, key string) *yaml.Node {
	mergesLeft := 100 // The limit ends the search when mappings merge each other in a cycle.
	return findField(n, key, &mergesLeft)
}

func findField(n *yaml.Node, key string, mergesLeft *int) *yaml.Node {
	if n == nil || n.Kind != yaml.MappingNode {
		return nil
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return Resolve(n.Content[i+1])
		} else if isMerge(n.Content[i]) {
			merged = MergeSources(n.Content[i+1])
		}
	}
	for ; len(merged) > 0 && *mergesLeft > 0; merged = merged[1:] {
		*mergesLeft--
		if value := findField(Resolve(merged[0]), key, mergesLeft); value != nil {
			return value
		}
	}
	return nil
}

// MergeSources returns the mappings that the value of a "<<" key names. The value is one mapping or a list of them.
func MergeSources(value *yaml.Node) []*yaml.Node {
	if list := Resolve(value); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{value}
}

// FieldText returns the text of the scalar that Field finds, or "" if it is missing or null.
func FieldText(n *yaml.Node, key string) string {
	if value := Field(n, key); value != nil && !IsNull(value) {
		return value.Value
	}
	return ""
}
