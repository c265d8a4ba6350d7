package yamldoc

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"
)

// maxAliasGrowth bounds the size that aliases may add to a hand-written file. A node's size is nodeSize plus the length of its
// value. The limit allows a layout whose 64 pools share 32 taints.
const maxAliasGrowth = 512 << 10

// recursiveAliasSize is the size that is counted for an alias inside its own anchor, as when a mapping merges itself. Such
// an alias has no finite size, so only a few of them are allowed.
const recursiveAliasSize = maxAliasGrowth / 4

var errAliasGrowth = errors.New("the aliases expand to too much data")

// CheckAliases returns a *ParseError if the documents would be too large with their aliases expanded. It does not expand
// them.
func CheckAliases(documents ...*yaml.Node) error {
	counter := aliasCounter{anchorSizes: map[*yaml.Node]int{}}
	for _, document := range documents {
		counter.expandedSize(document)
		if counter.firstOverLimit != nil {
			return &ParseError{Line: counter.firstOverLimit.Line, Err: errAliasGrowth}
		}
	}
	return nil
}

// aliasCounter adds up the sizes of the values that aliases refer to.
type aliasCounter struct {
	anchorSizes map[*yaml.Node]int
	growth      int
	// firstOverLimit is the alias at which growth exceeded maxAliasGrowth, or nil.
	firstOverLimit *yaml.Node
}

// expandedSize returns the size that a node would have with its aliases expanded.
func (c *aliasCounter) expandedSize(n *yaml.Node) int {
	if n.Kind == yaml.AliasNode {
		size, known := c.anchorSizes[n.Alias]
		if !known {
			size = recursiveAliasSize
		}
		c.growth += size
		if c.growth > maxAliasGrowth && c.firstOverLimit == nil {
			c.firstOverLimit = n
		}
		return size
	}
	size := nodeSize + len(n.Value)
	for i := 0; i < len(n.Content) && c.firstOverLimit == nil; i++ {
		size += c.expandedSize(n.Content[i])
	}
	if n.Anchor != "" {
		c.anchorSizes[n] = size
	}
	return size
}

// CheckAliasesInText is CheckAliases for the first document of a text that another YAML library is about to decode. Syntax errors
// are left for that library to report.
func CheckAliasesInText(text []byte) error {
	var document yaml.Node
	if !bytes.ContainsRune(text, '*') || yaml.Unmarshal(text, &document) != nil {
		return nil //nolint:nilerr // The other library reports the syntax error.
	}
	return CheckAliases(&document)
}
