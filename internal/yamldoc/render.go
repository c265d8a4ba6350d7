package yamldoc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/lists"
)

// reuseMode says which unchanged entries are rendered from their original lines.
type reuseMode int

const (
	reuseAll reuseMode = iota
	// The value of a "|" or ">" string can depend on the lines after it.
	reuseAllButBlockStrings
	reuseNone
)

// reuseModes are tried in order until the rendered text parses to the right value.
var reuseModes = []reuseMode{reuseAll, reuseAllButBlockStrings, reuseNone}

// text renders the document with a new root. It keeps the original's format (YAML or JSON), line endings and byte order
// mark.
func (ed *editor) text(root *yaml.Node, mode reuseMode) string {
	source, hasBOM := strings.CutPrefix(ed.source, bom)
	var text string
	if mode == reuseAll && len(ed.root.Content) > 0 && json.Valid([]byte(source)) {
		text = jsonText(root, source)
	} else {
		text = strings.Join(slices.Concat(ed.head, ed.rootLines(root, mode), ed.tail), "\n")
	}
	if source == "" || strings.HasSuffix(source, "\n") || len(ed.root.Content) == 0 {
		text += "\n"
	}
	if strings.Contains(source, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if hasBOM {
		text = bom + text
	}
	return text
}

func (ed *editor) rootLines(root *yaml.Node, mode reuseMode) []string {
	s := ed.span(root)
	if len(root.Content) == 0 {
		return append([]string{"{}"}, s.below...)
	}
	// The root is always in block style, because some parsers treat any text that starts with "{" as JSON.
	return append(ed.block(root, s.inner, mode), s.below...)
}

func (ed *editor) block(n *yaml.Node, indent int, mode reuseMode) (lines []string) {
	if n.Kind == yaml.SequenceNode {
		return lists.FlatMap(n.Content, func(item *yaml.Node) []string { return ed.entry(nil, item, indent, mode) })
	}
	for pair := range slices.Chunk(n.Content, 2) {
		lines = append(lines, ed.entry(pair[0], pair[1], indent, mode)...)
	}
	return lines
}

// entry renders a key and its value, or a list item if key is nil.
func (ed *editor) entry(key, n *yaml.Node, indent int, mode reuseMode) []string {
	s := ed.span(n)
	above, below := addIndent(s.above, indent-s.indent), addIndent(s.below, indent-s.indent)
	if s.node == n && s.key == key && mode.allows(n) {
		return append(above, addIndent(s.body, indent-s.indent)...)
	}
	label := "-"
	if key != nil {
		label = inline(key) + ":"
	}
	if !isBlock(n) {
		return slices.Concat(above, []string{pad(indent) + joinWithSpace(label, inline(n)) + s.lineComment}, below)
	}
	inner := indent + ed.innerIndent(key, n)
	first := pad(indent) + joinWithSpace(label, anchorAndTagOf(n)) + s.lineComment
	children := ed.block(n, inner, mode)
	if first == pad(indent)+"-" && !isCommentOrBlank(children[0]) && inner >= indent+2 {
		first, children = first+children[0][len(first):], children[1:]
	}
	if n.Kind == yaml.MappingNode {
		below = limitIndent(below, inner)
	}
	return slices.Concat(above, []string{first}, children, below)
}

// innerIndent returns the indentation of a block's children relative to its key or dash. It prefers their original
// indentation, then the indentation elsewhere in the document, then that of kubectl.
func (ed *editor) innerIndent(key, n *yaml.Node) int {
	s := ed.span(n)
	if s.node != nil && s.node.Kind == n.Kind && isBlock(s.node) && ed.spans[s.node.Content[len(s.node.Content)-1]] != nil {
		return s.inner
	}
	if inner, known := ed.inner[n.Kind]; known && key != nil {
		return inner
	}
	if n.Kind == yaml.SequenceNode && key != nil {
		return 0
	}
	return 2
}

func (mode reuseMode) allows(n *yaml.Node) bool {
	allowed := mode != reuseNone
	if mode == reuseAllButBlockStrings {
		walk(n, func(n *yaml.Node) { allowed = allowed && n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 })
	}
	return allowed
}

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

// joinWithSpace returns "a b", or only a if b is empty.
func joinWithSpace(a, b string) string { return strings.TrimSuffix(a+" "+b, " ") }
