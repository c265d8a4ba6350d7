package yamldoc

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"
)

// maxAliased is what aliases may add to a file that a person writes, where a node costs nodeCost plus its length. It
// allows a layout whose 64 pools share 32 taints.
const maxAliased = 512 << 10

var errAliases = errors.New("the aliases expand to too much data")

// CheckAliases refuses documents that would be too large with their aliases expanded, without expanding them. Its error
// is a *ParseError.
func CheckAliases(documents ...*yaml.Node) error {
	costs, added := map[*yaml.Node]int{}, 0
	var excess *yaml.Node
	var cost func(n *yaml.Node) int
	cost = func(n *yaml.Node) int {
		if n.Kind == yaml.AliasNode {
			total, complete := costs[n.Alias]
			if !complete {
				total = maxAliased / 4 // It is inside the value that it names, as when a mapping merges itself.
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
