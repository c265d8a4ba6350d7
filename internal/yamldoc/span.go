package yamldoc

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// unicodeBreaks are characters that the YAML library counts as line breaks, although text editors do not.
const unicodeBreaks = "\u0085\u2028\u2029"

// span is the original text of one entry of a block mapping, or one item of a block list. It is kept because the YAML
// library drops blank lines and moves comments.
type span struct {
	key, node   *yaml.Node // the nodes that body was parsed into; key is nil for a list item
	indent      int        // column of the key or the dash
	inner       int        // indentation of the children, relative to indent
	above       []string   // comments and blank lines above
	body        []string   // every line from the key or dash on
	lineComment string     // comment at the end of the first line, with the space before it
	below       []string   // comments at the end, indented under the key
}

// editor holds a document during one edit. It never modifies parsed nodes but copies those on the edited path, so every
// node that was not copied can be rendered from its original text.
type editor struct {
	source     string
	root       *yaml.Node
	head, tail []string             // the lines around the root
	spans      map[*yaml.Node]*span // by value or item
	aliased    map[*yaml.Node]bool
	// inner is how far this document indents a mapping and a list below their key.
	inner map[yaml.Kind]int
}

var (
	newlines     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	startMarker  = regexp.MustCompile(`^---(\s+#.*|\s*)$`)
	anyMarker    = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	itemStart    = regexp.MustCompile(`^ *-(\s|$)`)
	commentStart = regexp.MustCompile(`(^|[ \t]+)#`)
)

func newEditor(d *Doc) *editor {
	ed := &editor{
		source: d.text, root: d.root,
		spans: map[*yaml.Node]*span{}, aliased: map[*yaml.Node]bool{}, inner: map[yaml.Kind]int{},
	}
	walk(d.root, func(n *yaml.Node) { ed.aliased[n.Alias] = true })

	lines := splitLines(strings.TrimPrefix(d.text, bom))
	from, to := rootLineRange(lines)
	ed.head, ed.tail = slices.Clone(lines[:from]), lines[to:]
	root := &span{node: d.root}
	ed.spans[d.root] = root
	if strings.ContainsAny(d.text, unicodeBreaks) || !ed.scanChildren(root, lines, from, to) {
		ed.head = append(ed.head, limitIndent(commentsIn(lines[from:to], d.root), 0)...)
	}
	return ed
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(newlines.Replace(text), "\n"), "\n")
}

// rootLineRange returns the range of lines of the root node, without the comments and document markers around it.
func rootLineRange(lines []string) (from, to int) {
	for started := false; from < len(lines); from++ {
		if line := lines[from]; !started && startMarker.MatchString(line) {
			started = true
		} else if !isCommentOrBlank(line) && !strings.HasPrefix(line, "%") {
			break
		}
	}
	for to = from; to < len(lines); to++ {
		sharesLine := to == from && !startMarker.MatchString(lines[to]) && strings.HasPrefix(lines[to], "---")
		if anyMarker.MatchString(lines[to]) && !sharesLine {
			break
		}
	}
	return from, to
}

// scanChildren divides lines[from:to] among the children of parent. It returns false if the children do not each start a
// line, as in flow style or after "? ".
func (ed *editor) scanChildren(parent *span, lines []string, from, to int) bool {
	children, starts := childLines(parent.node, lines, from, to)
	if len(children) == 0 {
		return false
	}
	parent.inner = children[0].indent - parent.indent
	if _, known := ed.inner[parent.node.Kind]; !known && parent.key != nil {
		ed.inner[parent.node.Kind] = parent.inner
	}
	starts = append(starts, to)
	for i, s := range children {
		start, end := starts[i], starts[i+1]
		for end > start+1 && isCommentOrBlank(lines[end-1]) && (isBlank(lines[end-1]) || indentOf(lines[end-1]) <= s.indent) {
			end--
		}
		s.above = commentAndBlankLines(lines[from:start])
		ed.scan(s, lines, start, end)
		from = end
	}
	parent.below = slices.Clone(lines[from:to])
	return true
}

// childLines returns a span for each child of a block, and the line where it starts.
func childLines(n *yaml.Node, lines []string, from, to int) (children []*span, starts []int) {
	if !isBlock(n) {
		return nil, nil
	}
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			line, indent := pair[0].Line-1, pair[0].Column-1
			if line < from || line >= to || indentOf(lines[line]) != indent || indent != n.Content[0].Column-1 {
				return nil, nil
			}
			children, starts = append(children, &span{key: pair[0], node: pair[1], indent: indent}), append(starts, line)
			from = line + 1
		}
		return children, starts
	}
	for i := from; i < to; i++ {
		if itemStart.MatchString(lines[i]) && (starts == nil || indentOf(lines[i]) == children[0].indent) {
			if len(children) == len(n.Content) {
				return nil, nil
			}
			children, starts = append(children, &span{node: n.Content[len(children)], indent: indentOf(lines[i])}), append(starts, i)
		}
	}
	if len(children) != len(n.Content) {
		return nil, nil
	}
	return children, starts
}

// scan fills in a span from lines[start:end].
func (ed *editor) scan(s *span, lines []string, start, end int) {
	ed.spans[s.node] = s
	s.body = slices.Clone(lines[start:end])
	from := start + 1
	if s.key == nil && isBlock(s.node) && s.node.Content[0].Line-1 == start {
		// The item's first child starts on the line of the dash. Blank out the dash, so that it counts as indentation.
		lines[start], from = strings.Replace(lines[start], "-", " ", 1), start
	}
	if ed.scanChildren(s, lines, from, end) {
		if from > start {
			s.lineComment = commentOn(lines[start], s.key)
		}
		return
	}
	for _, line := range s.body {
		switch comment := commentOn(line, s.key, s.node); {
		case comment == "":
		case s.lineComment == "" && !isCommentOrBlank(line):
			s.lineComment = comment
		case isCommentOrBlank(line) && indentOf(line) > s.indent:
			s.below = append(s.below, line)
		default:
			s.below = append(s.below, pad(s.indent+2)+strings.TrimSpace(comment))
		}
	}
}

// commentOn returns the comment at the end of a line, with the space before it. If a value of the given nodes contains "#",
// only text that the YAML library parsed as a comment counts.
func commentOn(line string, nodes ...*yaml.Node) string {
	matches := commentStart.FindAllStringIndex(line, -1)
	if matches == nil {
		return ""
	}
	var ambiguous bool
	var known []string
	for _, node := range nodes {
		if node == nil {
			continue
		}
		walk(node, func(n *yaml.Node) {
			ambiguous = ambiguous || strings.Contains(n.Value, "#")
			known = append(known, splitLines(n.HeadComment+"\n"+n.LineComment+"\n"+n.FootComment)...)
		})
	}
	for _, match := range matches {
		if !ambiguous || slices.Contains(known, line[match[1]-1:]) {
			return line[match[0]:]
		}
	}
	return ""
}

func commentsIn(lines []string, n *yaml.Node) (comments []string) {
	for _, line := range lines {
		if comment := commentOn(line, n); comment != "" {
			comments = append(comments, comment)
		}
	}
	return comments
}

// commentAndBlankLines returns the comments and blank lines, and drops an anchor or tag that is on a line of its own.
func commentAndBlankLines(lines []string) (filler []string) {
	for _, line := range lines {
		if isCommentOrBlank(line) {
			filler = append(filler, line)
		} else if comment := commentOn(line); comment != "" {
			filler = append(filler, comment)
		}
	}
	return filler
}

func isBlank(line string) bool { return strings.Trim(line, " \t") == "" }

func isCommentOrBlank(line string) bool {
	return isBlank(line) || strings.HasPrefix(strings.TrimLeft(line, " \t"), "#")
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func pad(n int) string { return strings.Repeat(" ", n) }

// addIndent indents lines by a number of columns. A negative number removes indentation, down to none.
func addIndent(lines []string, by int) []string {
	moved := slices.Clone(lines)
	for i, line := range lines {
		if indent := indentOf(line); line != "" {
			moved[i] = pad(max(indent+by, 0)) + line[indent:]
		}
	}
	return moved
}

// limitIndent reduces the indentation of comments to at most column, so that they are not read as part of the entry above.
func limitIndent(lines []string, column int) []string {
	moved := slices.Clone(lines)
	for i, line := range lines {
		if !isBlank(line) && indentOf(line) > column {
			moved[i] = pad(column) + strings.TrimLeft(line, " ")
		}
	}
	return moved
}
