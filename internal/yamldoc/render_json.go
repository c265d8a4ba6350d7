package yamldoc

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// jsonText renders root as JSON in its key order, indented like the source.
func jsonText(root *yaml.Node, source string) string {
	compact := appendJSON(nil, root)
	lines := splitLines(strings.TrimSpace(source))
	if len(lines) < 2 {
		return string(compact)
	}
	var indented bytes.Buffer
	indent := strings.TrimSuffix(lines[1], strings.TrimLeft(lines[1], " \t"))
	if err := json.Indent(&indented, compact, "", indent); err != nil {
		return string(compact)
	}
	return indented.String()
}

func appendJSON(out []byte, n *yaml.Node) []byte {
	if n.Kind == yaml.ScalarNode {
		return appendScalar(out, n)
	}
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			out = append(out, ':')
		} else if i > 0 {
			out = append(out, ',')
		}
		out = appendJSON(out, child)
	}
	return append(out, brackets[1])
}

func appendScalar(out []byte, n *yaml.Node) []byte {
	if n.Style == 0 && json.Valid([]byte(n.Value)) {
		return append(out, n.Value...) // a number, a boolean or null, as it was written
	}
	buffer := bytes.NewBuffer(out)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n.Value) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}
