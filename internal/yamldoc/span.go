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
	childIndent int        // indentation of the children, relative to indent
	above       []string   // comments and blank lines above
	body        []string   // every line from the key or dash on
	lineComment string     // comment at the end of the first line, with the space before it
	below       []string   // comments after the last child that are indented under the key
}

var (
	newlines     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	startMarker  = regexp.MustCompile(`^---(\s+#.*|\s*)$`)
	anyMarker    = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	itemStart    = regexp.MustCompile(`^ *-(\s|$)`)
	commentStart = regexp.MustCompile(`(^|[ \t]+)#`)
)

// rootLineRange returns the range of lines of the root node, without the comments and document markers around it.
func rootLineRange(lines []string) (from, to int) {
	for sawStartMarker := false; from < len(lines); from++ {
		line := lines[from]
		if !sawStartMarker && startMarker.MatchString(line) {
			sawStartMarker = true
		} else if isDirective := strings.HasPrefix(line, "%"); !isDirective && !isCommentOrBlank(line) {
			break
		}
	}
	for to = from; to < len(lines); to++ {
		// The root may start on the line of its marker, as in "--- {a: 1}".
		rootFollowsMarker := to == from && !startMarker.MatchString(lines[to]) && strings.HasPrefix(lines[to], "---")
		if anyMarker.MatchString(lines[to]) && !rootFollowsMarker {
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
	parent.childIndent = children[0].indent - parent.indent
	if _, known := ed.usualIndent[parent.node.Kind]; !known && parent.key != nil {
		ed.usualIndent[parent.node.Kind] = parent.childIndent
	}
	starts = append(starts, to)
	for i, s := range children {
		start, end := starts[i], starts[i+1]
		for end > start+1 && belongsToNextEntry(lines[end-1], s.indent) {
			end--
		}
		s.above = commentAndBlankLines(lines[from:start])
		ed.scan(s, lines, start, end)
		from = end
	}
	parent.below = slices.Clone(lines[from:to])
	return true
}

// belongsToNextEntry reports whether a line at the end of an entry is blank, or is a comment that is not indented under the
// entry's key or dash.
func belongsToNextEntry(line string, indent int) bool {
	return isBlank(line) || isCommentOrBlank(line) && indentOf(line) <= indent
}

// childLines returns a span for each child of a block, and the index of the line on which each starts. It returns nothing
// unless every child starts a line of its own.
func childLines(n *yaml.Node, lines []string, from, to int) (children []*span, starts []int) {
	switch {
	case !isBlock(n):
		return nil, nil
	case n.Kind == yaml.MappingNode:
		return keyLines(n, lines, from, to)
	}
	return itemLines(n, lines, from, to)
}

func keyLines(mapping *yaml.Node, lines []string, from, to int) (children []*span, starts []int) {
	indent := mapping.Content[0].Column - 1
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		line := key.Line - 1
		if line < from || line >= to || key.Column-1 != indent || indentOf(lines[line]) != indent {
			return nil, nil
		}
		children = append(children, &span{key: key, node: value, indent: indent})
		starts = append(starts, line)
		from = line + 1
	}
	return children, starts
}

// itemLines searches the text for the dashes, because the YAML library gives only the positions of the items' values.
func itemLines(list *yaml.Node, lines []string, from, to int) (children []*span, starts []int) {
	for i := from; i < to; i++ {
		if itemStart.MatchString(lines[i]) && (starts == nil || indentOf(lines[i]) == indentOf(lines[starts[0]])) {
			starts = append(starts, i)
		}
	}
	if len(starts) != len(list.Content) {
		return nil, nil
	}
	for i, item := range list.Content {
		children = append(children, &span{node: item, indent: indentOf(lines[starts[i]])})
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
		lines[start] = strings.Replace(lines[start], "-", " ", 1)
		from = start
	}
	if ed.scanChildren(s, lines, from, end) {
		if from > start {
			s.lineComment = commentOn(lines[start], s.key)
		}
		return
	}
	// The value is a scalar or is in flow style. Collect its comments, so that they survive if the value is rewritten.
	for _, line := range s.body {
		switch comment := commentOn(line, s.key, s.node); {
		case comment == "":
		case s.lineComment == "" && !isCommentOrBlank(line):
			s.lineComment = comment
		case isCommentOrBlank(line) && indentOf(line) > s.indent:
			s.below = append(s.below, line)
		default:
			s.below = append(s.below, spaces(s.indent+defaultIndent)+strings.TrimSpace(comment))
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
	var valueHasHash bool
	var parsedComments []string
	for _, node := range nodes {
		if node == nil {
			continue
		}
		walk(node, func(n *yaml.Node) {
			valueHasHash = valueHasHash || strings.Contains(n.Value, "#")
			parsedComments = append(parsedComments, splitLines(n.HeadComment+"\n"+n.LineComment+"\n"+n.FootComment)...)
		})
	}
	for _, match := range matches {
		if !valueHasHash || slices.Contains(parsedComments, line[match[1]-1:]) {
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
func commentAndBlankLines(lines []string) (kept []string) {
	for _, line := range lines {
		if isCommentOrBlank(line) {
			kept = append(kept, line)
		} else if comment := commentOn(line); comment != "" {
			kept = append(kept, comment)
		}
	}
	return kept
}
