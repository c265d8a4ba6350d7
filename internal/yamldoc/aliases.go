package yamldoc

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"
)

// maxAliased bounds the size that aliases may add to a hand-written file. A node's size is nodeCost plus the length of its
// value. The limit allows a layout whose 64 pools share 32 taints.
const maxAliased = 512 << 10

var errAliases = errors.New("the aliases expand to too much data")

// CheckAliases returns a *ParseError if the documents would be too large with their aliases expanded. It does not expand
// them.
func CheckAliases(documents ...*yaml.Node) error {
	costs, added := map[*yaml.Node]int{}, 0
	var excess *yaml.Node
	var cost func(n *yaml.Node) int
	cost = func(n *yaml.Node) int {
		if n.Kind == yaml.AliasNode {
			total, complete := costs[n.Alias]
			if !complete {
				total = maxAliased / 4 // The alias is inside its own anchor, as when a mapping merges itself.
			}
			if added += total; added > maxAliased && excess == nil {
				excess = n
			}
			return total
		}
		total := nodeCost + len(n.Value)
		for i := 0; i < len(n.Content) && excess == nil; i++ {
			total += cost(n.Content[i])
		}
		if n.Anchor != "" {
			costs[n] = total
		}
		return total
	}
	for _, document := range documents {
		if cost(document); excess != nil {
			return &ParseError{excess.Line, errAliases}
		}
	}
	return nil
}

// CheckAliasesInText is CheckAliases for the first document of a text that another YAML library is about to decode. Syntax errors
// are left for that library to report.
func CheckAliasesInText(text []byte) error {
	var document yaml.Node
	if !bytes.ContainsRune(text, '*') || yaml.Unmarshal(text, &document) != nil {
		return nil //nolint:nilerr // See above.
	}
	return CheckAliases(&document)
}
