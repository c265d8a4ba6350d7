package dump

import (
	"fmt"
	"math"
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/source/trim"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// converter turns a syntax tree into JSON-compatible values. Unlike yaml.Node.Decode, it skips the fields that a trim.Shape
// drops, which are most of a pod, and it leaves timestamps as strings.
type converter struct {
	// aliasDepth is the number of aliases that are being followed. aliasedValues counts the values read through an alias.
	aliasDepth, aliasedValues int
	// fileLine converts a line number in the parsed chunk to the line number in the file.
	fileLine func(int) int
	// isPart is true when decoding a part (see parts.go). All anchors and aliases in a part were added by yamlfilter.
	isPart bool
	// shared has the Go value that typedObject made for each node with an anchor, so that its aliases can reuse the value.
	shared map[*yaml.Node]reflect.Value
}

func (c *converter) value(n *yaml.Node, shape *trim.Shape) (any, error) {
	if c.aliasDepth > 0 {
		if err := c.countAliased(n, 1+len(n.Value)/bytesPerAliasedValue); err != nil {
			return nil, err
		}
	}
	switch n.Kind {
	case yaml.AliasNode:
		c.aliasDepth++
		defer func() { c.aliasDepth-- }()
		return c.value(n.Alias, shape)
	case yaml.MappingNode:
		return c.mapping(n, shape)
	case yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if items[i], err = c.value(item, shape); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return c.scalar(n)
	}
}

// countAliased enforces maxAliasedValues.
func (c *converter) countAliased(n *yaml.Node, values int) error {
	c.aliasedValues += values
	if c.aliasedValues > maxAliasedValues {
		return c.errorAt(n, "aliases expand to more than %d values", maxAliasedValues)
	}
	return nil
}

func (c *converter) mapping(n *yaml.Node, shape *trim.Shape) (map[string]any, error) {
	fields := map[string]any{}
	var merges []*yaml.Node
	for i := 0; i < len(n.Content); i += 2 {
		key, value := yamldoc.Resolve(n.Content[i]), n.Content[i+1]
		if key.Tag == "!!merge" {
			merges = append(merges, value)
			continue
		}
		if c.aliasDepth > 0 || n.Content[i].Kind == yaml.AliasNode {
			if err := c.countAliased(key, len(key.Value)/bytesPerAliasedValue); err != nil {
				return nil, err
			}
		}
		nested, keep := shape.Field(key.Value)
		if !keep {
			continue
		}
		if _, repeated := fields[key.Value]; repeated {
			return nil, c.repeatedKey(key)
		}
		converted, err := c.value(value, nested)
		if err != nil {
			return nil, err
		}
		fields[key.Value] = converted
	}
	for _, from := range merges {
		if err := c.merge(fields, from, shape); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// merge applies a "<<" key. Keys that the mapping already has take precedence.
func (c *converter) merge(into map[string]any, from *yaml.Node, shape *trim.Shape) error {
	value, err := c.value(from, shape)
	if err != nil {
		return err
	}
	sources, ok := value.([]any)
	if !ok {
		sources = []any{value}
	}
	for _, source := range sources {
		m, ok := source.(map[string]any)
		if !ok {
			return c.errorAt(from, "only a mapping can be merged with <<")
		}
		for key, value := range m {
			if _, present := into[key]; !present {
				into[key] = value
			}
		}
	}
	return nil
}

func (c *converter) scalar(n *yaml.Node) (any, error) {
	switch n.ShortTag() {
	case "!!str", "!!timestamp":
		return n.Value, nil
	case "!!null":
		return nil, nil
	}
	var value any
	if err := n.Decode(&value); err != nil {
		return nil, c.errorAt(n, "%s", yamldoc.SafeMessage(err))
	}
	switch number := value.(type) {
	case int:
		return int64(number), nil
	case uint64:
		return float64(number), nil
	case float64:
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return nil, c.errorAt(n, "%s is not a number that Kubernetes accepts", n.Value)
		}
	}
	return value, nil
}

func (c *converter) repeatedKey(key *yaml.Node) error {
	return c.errorAt(key, "the key %q is repeated", key.Value)
}

func (c *converter) errorAt(n *yaml.Node, format string, args ...any) error {
	return errorOnLine(c.fileLine(n.Line), fmt.Errorf(format, args...))
}

func errorOnLine(line int, err error) error { return &yamldoc.ParseError{Line: line, Err: err} }
