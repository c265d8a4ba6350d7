package yamldoc

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Tokens is a parsed YAML text whose scalars and comments can be replaced in place. Its root may be of any type.
type Tokens struct {
	Root *yaml.Node
	text string
}

// Tokenize reads one YAML document. It does not expand aliases.
func Tokenize(text string) (Tokens, error) {
	root, err := onlyDocument(text)
	return Tokens{root, text}, err
}

var (
	anyBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	// anchorAndTag matches the anchor and tag of a node, and spaceAndComments what may separate them from its content.
	anchorAndTag     = regexp.MustCompile(`^(?:(?:\s|#.*)*(?:&[\w-]+|!\S*))*`)
	spaceAndComments = regexp.MustCompile(`^(?:\s|#.*)*`)
	quotedScalar     = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	blockHeader      = regexp.MustCompile(`^[|>][^\r\n]*`)
	anyComment       = regexp.MustCompile("#[^\r\n\u0085\u2028\u2029]*")
)

// Replace returns the text with each of the given scalars replaced by a one-line YAML scalar, and each comment replaced by
// the result of comment. All other text is unchanged and keeps its line number.
func (t Tokens) Replace(scalars map[*yaml.Node]string, comment func(text string, line int) string) string {
	var out strings.Builder
	done, line := 0, 1
	advance := func(to int) string {
		part := t.text[done:to]
		done, line = to, line+len(anyBreak.FindAllStringIndex(part, -1))
		return part
	}
	// copyTo copies text that holds no scalar, so every "#" in it starts a comment.
	copyTo := func(end int) {
		start := done
		for _, at := range anyComment.FindAllStringIndex(t.text[start:end], -1) {
			out.WriteString(advance(start + at[0]))
			out.WriteString(comment(advance(start+at[1]), line))
		}
		out.WriteString(advance(end))
	}
	position := newPositions(t.text)
	walk(t.Root, func(n *yaml.Node) {
		if n.Kind != yaml.ScalarNode || n.Value == "" && n.Style == 0 {
			return
		}
		start := max(position.offset(n.Line, n.Column), done)
		content, end := scalarExtent(t.text, start, n)
		copyTo(start)
		if replacement, ok := scalars[n]; ok {
			if n.Anchor != "" {
				out.WriteString("&" + n.Anchor + " ")
			}
			out.WriteString(replacement + strings.Join(anyBreak.FindAllString(advance(end), -1), ""))
			return
		}
		copyTo(content)
		out.WriteString(advance(end))
	})
	copyTo(len(t.text))
	return out.String()
}

// scalarExtent returns where the content of the scalar at start begins, after its anchor, tag and block header, and
// where it ends.
func scalarExtent(text string, start int, n *yaml.Node) (content, end int) {
	content = start + len(anchorAndTag.FindString(text[start:]))
	if n.Value == "" && n.Style == yaml.TaggedStyle {
		return content, content
	}
	content += len(spaceAndComments.FindString(text[content:]))
	if quoted := quotedScalar.FindString(text[content:]); quoted != "" {
		return content, content + len(quoted)
	}
	content += len(blockHeader.FindString(text[content:]))
	// Plain and block scalars have no escapes, so the text differs from the value only in white space.
	end = content
	for word := range strings.FieldsFuncSeq(n.Value, unicode.IsSpace) {
		end += max(strings.Index(text[end:], word), 0) + len(word)
		end = min(end, len(text))
	}
	return content, end
}

// positions turns the parser's lines and columns, which count characters, into offsets. It only moves forward.
type positions struct {
	text             string
	at, line, column int
}

func newPositions(text string) *positions {
	return &positions{text: text, at: len(text) - len(strings.TrimPrefix(text, bom)), line: 1, column: 1}
}

func (p *positions) offset(line, column int) int {
	for ; p.line < line; p.line++ {
		next := anyBreak.FindStringIndex(p.text[p.at:])
		if next == nil {
			return len(p.text)
		}
		p.at, p.column = p.at+next[1], 1
	}
	for ; p.column < column; p.column++ {
		_, size := utf8.DecodeRuneInString(p.text[p.at:])
		p.at += size
	}
	return p.at
}
