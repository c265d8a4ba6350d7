package yamldoc

import (
	"errors"
	"io"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/json"
	k8syaml "sigs.k8s.io/yaml"
)

const (
	bom = "\ufeff"
	// maxDocAliasGrowth bounds the size that aliases may add to a Doc. A node's size is nodeSize plus the length of its value.
	maxDocAliasGrowth = 2 << 20
	nodeSize          = 16
	maxDepth          = 100
)

// ErrSecondDocument is the cause of a ParseError for a text that has more than one document.
var ErrSecondDocument = errors.New("a second YAML document starts here")

// Parse reads one YAML or JSON document whose root is a mapping or empty. Its error is a *ParseError that quotes nothing
// from the text, which may hold credentials.
func Parse(text string) (*Doc, error) {
	d, err := parseDoc(text)
	if err != nil {
		return nil, toParseError(text, err)
	}
	return d, nil
}

func parseDoc(text string) (*Doc, error) {
	root, err := onlyDocument(text)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode && !IsNull(root) {
		return nil, &ParseError{Line: root.Line, Err: errors.New("the top level is not a mapping of keys to values")}
	}
	checker := docChecker{sizes: map[*yaml.Node]int{}, limit: nodeSize*len(text) + maxDocAliasGrowth}
	if _, err := checker.expandedSize(root, 0); err != nil {
		return nil, err
	}
	// The nodes are used only for formatting. The values come from the library that Kubernetes uses, which follows YAML
	// 1.1, where "yes" is a boolean.
	data, err := k8syaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	d := &Doc{text: text, root: root}
	if err := json.Unmarshal(data, &d.value); err != nil {
		return nil, err
	}
	if d.value == nil {
		d.value = map[string]any{}
	}
	return d, nil
}

func onlyDocument(text string) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for first := true; ; first = false {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case first:
			root = doc.Content[0]
		case !IsNull(doc.Content[0]):
			return nil, &ParseError{Line: doc.Line, Err: ErrSecondDocument}
		}
	}
}

// docChecker rejects a document that cannot safely be converted to JSON: one that is nested too deeply, has a key that is
// not a scalar, or is too large with its aliases expanded. It does not expand the aliases.
type docChecker struct {
	sizes map[*yaml.Node]int
	limit int
}

func (c docChecker) expandedSize(n *yaml.Node, depth int) (int, error) {
	if depth > maxDepth {
		return 0, &ParseError{Line: n.Line, Err: errors.New("the values are nested too deeply")}
	}
	if n.Kind == yaml.AliasNode {
		size, known := c.sizes[n.Alias]
		if !known {
			return 0, &ParseError{Line: n.Line, Err: errors.New("an alias refers to a value that contains it")}
		}
		return size, nil
	}
	total := nodeSize + len(n.Value)
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && Resolve(child).Kind != yaml.ScalarNode {
			return 0, &ParseError{Line: child.Line, Err: errors.New("a key is a mapping or a list, as in a {{ template }} that was not filled in")}
		}
		size, err := c.expandedSize(child, depth+1)
		if err != nil {
			return 0, err
		}
		total += size
		if total > c.limit {
			return 0, &ParseError{Line: child.Line, Err: errAliasGrowth}
		}
	}
	c.sizes[n] = total
	return total, nil
}

// toParseError turns an error of the YAML libraries into a ParseError with a line and a reason that is safe to print.
func toParseError(text string, err error) *ParseError {
	if located, ok := errors.AsType[*ParseError](err); ok {
		return located
	}
	parseErr := newParseError(err)
	if parseErr.Line > 0 {
		return parseErr
	}
	// The library reported no line, so search for the shortest prefix of the text that fails with the same error.
	lines := strings.SplitAfter(text, "\n")
	parseErr.Line = 1 + sort.Search(len(lines)-1, func(i int) bool {
		_, prefixErr := parseDoc(strings.Join(lines[:i+1], ""))
		return prefixErr != nil && prefixErr.Error() == err.Error()
	})
	// Such an error comes from the conversion to JSON, and its message may quote a value from the text.
	if !strings.HasPrefix(err.Error(), "yaml: ") || strings.Contains(err.Error(), "`") {
		parseErr.Err = errors.New("a key or value cannot be converted to JSON")
	}
	return parseErr
}
