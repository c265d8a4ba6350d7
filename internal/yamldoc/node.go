package yamldoc

import (
	"encoding/json"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/internal/lists"
)

// Entry is one definition of a key in a mapping.
type Entry struct {
	Name       string
	Key, Value *yaml.Node
	// Merged is true if the entry comes from a "<<" key.
	Merged bool
	// Overridden is true if another definition of the same key takes precedence.
	Overridden bool

	index int // the index of the key, or of its "<<", in the mapping's Content
}

// Entries lists every definition of a key in a mapping, following an alias. As in Kubernetes, and unlike in the YAML
// specification, the last definition takes precedence even if it is merged in.
func Entries(mapping *yaml.Node) []Entry {
	if mapping = Resolve(mapping); mapping == nil || mapping.Kind != yaml.MappingNode {
		return nil
	}
	var all []Entry
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if isMerge(key) {
			all = append(all, mergedEntries(value, i)...)
		} else {
			all = append(all, Entry{Name: keyName(key), Key: key, Value: value, index: i})
		}
	}
	markOverridden(slices.Backward(all), all)
	return all
}

func mergedEntries(value *yaml.Node, index int) []Entry {
	var all []Entry
	for _, source := range MergeSources(value) {
		for _, e := range Entries(source) {
			e.Merged = true
			e.index = index
			all = append(all, e)
		}
	}
	markOverridden(slices.All(all), all) // Within one "<<" key, the first mapping takes precedence.
	return all
}

// markOverridden sets Overridden on the entries in all. For each key, the first entry in the given order that is not
// overridden already stays in effect.
func markOverridden(order iter.Seq2[int, Entry], all []Entry) {
	inEffect := map[string]bool{}
	for i, e := range order {
		if !e.Overridden {
			all[i].Overridden = inEffect[e.Name]
			inEffect[e.Name] = true
		}
	}
}

func lookup(mapping *yaml.Node, name string) (Entry, bool) {
	return lists.Find(Entries(mapping), func(e Entry) bool { return e.Name == name && !e.Overridden })
}

// find returns the node at path, or nil. shared is true if the path goes through an alias or a merge key.
func find(n *yaml.Node, path []string) (node *yaml.Node, shared bool) {
	for _, name := range path {
		e, ok := lookup(n, name)
		if !ok {
			return nil, false
		}
		shared = shared || e.Merged || n.Kind == yaml.AliasNode
		n = e.Value
	}
	return n, shared
}

// Text that matches word but not keyword is a string even without quotes, in every context and every version of YAML.
var (
	word    = regexp.MustCompile(`^[A-Za-z/_][\w./-]*$`)
	keyword = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

func needsNoQuotes(s string) bool {
	return word.MatchString(s) && (len(s) > len("false") || !keyword.MatchString(s))
}

// keyName returns the string that a key becomes when Kubernetes converts the YAML to JSON. For example, an unquoted on
// becomes "true".
func keyName(key *yaml.Node) string {
	key = Resolve(key)
	if key.Style == 0 && needsNoQuotes(key.Value) {
		return key.Value
	}
	// Let the library of Kubernetes convert a mapping that has only this key.
	var mapping map[string]any
	if k8syaml.Unmarshal([]byte("? "+renderInline(key)), &mapping) == nil {
		for name := range mapping {
			return name
		}
	}
	return key.Value
}

func isMerge(key *yaml.Node) bool {
	return key.Kind == yaml.ScalarNode && key.Tag == "!!merge" && key.Value == "<<"
}

// isBlock reports whether n is a non-empty mapping or list in block style.
func isBlock(n *yaml.Node) bool { return len(n.Content) > 0 && n.Style&yaml.FlowStyle == 0 }

// walk visits the nodes as they are written, without following aliases.
func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}

// newNode builds the node for a JSON value.
func newNode(value any) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case map[string]any:
		n.Kind = yaml.MappingNode
		for _, name := range slices.Sorted(maps.Keys(value)) {
			n.Content = append(n.Content, newNode(name), newNode(value[name]))
		}
	case []any:
		n.Kind = yaml.SequenceNode
		n.Content = lists.Map(value, newNode)
	case string:
		n.Value = value
		if !needsNoQuotes(value) {
			n.Style = yaml.DoubleQuotedStyle
		}
	default:
		data, _ := json.Marshal(value) // a number, a boolean or nil that came from JSON
		n.Value = string(data)
	}
	return n
}

// renderInline renders a node on one line, without comments.
func renderInline(n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 {
		return anchorAndTagOf(n)
	}
	data, err := yaml.Marshal(toFlowStyle(n))
	if err != nil {
		return "" // Doc.replace detects the failure when it parses the result.
	}
	return strings.TrimSuffix(string(data), "\n")
}

// toFlowStyle returns a copy of n in flow style, without comments.
func toFlowStyle(n *yaml.Node) *yaml.Node {
	result := &yaml.Node{Kind: n.Kind, Style: n.Style, Value: n.Value, Anchor: n.Anchor, Content: lists.Map(n.Content, toFlowStyle)}
	if n.Style&yaml.TaggedStyle != 0 {
		result.Tag = n.Tag
	}
	switch {
	case n.Kind == yaml.MappingNode || n.Kind == yaml.SequenceNode:
		result.Style |= yaml.FlowStyle
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 || strings.ContainsAny(n.Value, "\n"+unicodeBreaks):
		result.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	case n.Value == "" && n.Style == 0:
		result.Value = "null"
	}
	return result
}

// anchorAndTagOf renders a node's anchor and explicit tag.
func anchorAndTagOf(n *yaml.Node) string {
	var parts []string
	if n.Anchor != "" {
		parts = append(parts, "&"+n.Anchor)
	}
	if n.Style&yaml.TaggedStyle != 0 && strings.HasPrefix(n.Tag, "!") {
		parts = append(parts, n.Tag)
	}
	return strings.Join(parts, " ")
}
