package yamldoc

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/lists"
)

// defaultIndent is how far children are indented if the document has no example to follow.
const defaultIndent = 2

// reuseMode says which unchanged entries are rendered from their original lines.
type reuseMode int

const (
	reuseAll reuseMode = iota
	// reuseAllButBlockStrings renders "|" and ">" strings anew, because their value can depend on the lines after them.
	reuseAllButBlockStrings
	reuseNone
)

// reuseModes are tried in order until the rendered text parses to the right value.
var reuseModes = []reuseMode{reuseAll, reuseAllButBlockStrings, reuseNone}

// render returns the text of the document with a new root. It keeps the original's format (YAML or JSON), line endings and byte order
// mark.
func (ed *editor) render(root *yaml.Node, mode reuseMode) string {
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
	return append(ed.blockLines(root, s.childIndent, mode), s.below...)
}

func (ed *editor) blockLines(n *yaml.Node, indent int, mode reuseMode) (lines []string) {
	if n.Kind == yaml.SequenceNode {
		return lists.FlatMap(n.Content, func(item *yaml.Node) []string { return ed.entryLines(nil, item, indent, mode) })
	}
	for pair := range slices.Chunk(n.Content, 2) {
		lines = append(lines, ed.entryLines(pair[0], pair[1], indent, mode)...)
	}
	return lines
}

// entryLines renders a key and its value, or a list item if key is nil.
func (ed *editor) entryLines(key, n *yaml.Node, indent int, mode reuseMode) []string {
	s := ed.span(n)
	above, below := addIndent(s.above, indent-s.indent), addIndent(s.below, indent-s.indent)
	if unchanged := s.node == n && s.key == key; unchanged && mode.allows(n) {
		return append(above, addIndent(s.body, indent-s.indent)...)
	}
	label := "-"
	if key != nil {
		label = renderInline(key) + ":"
	}
	if !isBlock(n) {
		return slices.Concat(above, []string{spaces(indent) + joinWithSpace(label, renderInline(n)) + s.lineComment}, below)
	}
	childIndent := indent + ed.childIndent(key, n)
	firstLine := spaces(indent) + joinWithSpace(label, anchorAndTagOf(n)) + s.lineComment
	children := ed.blockLines(n, childIndent, mode)
	if firstLine == spaces(indent)+"-" && !isCommentOrBlank(children[0]) && childIndent >= indent+len("- ") {
		// Put the first child of a list item on the line of the dash.
		firstLine += children[0][len(firstLine):]
		children = children[1:]
	}
	if n.Kind == yaml.MappingNode {
		below = limitIndent(below, childIndent)
	}
	return slices.Concat(above, []string{firstLine}, children, below)
}

// childIndent returns the indentation of a block's children relative to its key or dash. It prefers their original
// indentation, then the indentation elsewhere in the document, then that of kubectl.
func (ed *editor) childIndent(key, n *yaml.Node) int {
	s := ed.span(n)
	if original := s.node; original != nil && original.Kind == n.Kind && isBlock(original) {
		// s.childIndent is set only if the children were scanned, in which case they have spans.
		if lastChild := original.Content[len(original.Content)-1]; ed.spans[lastChild] != nil {
			return s.childIndent
		}
	}
	if indent, known := ed.usualIndent[n.Kind]; known && key != nil {
		return indent
	}
	if n.Kind == yaml.SequenceNode && key != nil {
		return 0 // kubectl does not indent a list under its key.
	}
	return defaultIndent
}

// allows reports whether an unchanged node may be rendered from its original lines.
func (mode reuseMode) allows(n *yaml.Node) bool {
	allowed := mode != reuseNone
	if mode == reuseAllButBlockStrings {
		walk(n, func(n *yaml.Node) { allowed = allowed && n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 })
	}
	return allowed
}

// joinWithSpace returns "a b", or only a if b is empty.
func joinWithSpace(a, b string) string { return strings.TrimSuffix(a+" "+b, " ") }
