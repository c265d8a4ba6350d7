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
	return Tokens{Root: root, text: text}, err
}

var (
	anyBreak = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")
	// anchorAndTag matches the anchor and tag of a node. spaceAndComments matches what may come between them and the
	// content.
	anchorAndTag     = regexp.MustCompile(`^(?:(?:\s|#.*)*(?:&[\w-]+|!\S*))*`)
	spaceAndComments = regexp.MustCompile(`^(?:\s|#.*)*`)
	quotedScalar     = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)
	blockHeader      = regexp.MustCompile(`^[|>][^\r\n]*`)
	anyComment       = regexp.MustCompile("#[^\r\n\u0085\u2028\u2029]*")
)

// Replace returns the text with each of the given scalars replaced by a one-line YAML scalar, and each comment replaced by
// the result of comment. All other text is unchanged and keeps its line number.
func (t Tokens) Replace(scalars map[*yaml.Node]string, comment func(text string, line int) string) string {
	w := &tokenWriter{text: t.text, line: 1, replaceComment: comment}
	finder := newOffsetFinder(t.text)
	walk(t.Root, func(n *yaml.Node) {
		if n.Kind != yaml.ScalarNode || n.Value == "" && n.Style == 0 {
			return
		}
		start := max(finder.offset(n.Line, n.Column), w.offset)
		contentStart, end := scalarExtent(t.text, start, n)
		w.copyNonScalars(start)
		replacement, ok := scalars[n]
		if !ok {
			w.copyNonScalars(contentStart)
			w.out.WriteString(w.consume(end))
			return
		}
		if n.Anchor != "" {
			w.out.WriteString("&" + n.Anchor + " ")
		}
		lineBreaks := anyBreak.FindAllString(w.consume(end), -1) // They are kept, so that no line number changes.
		w.out.WriteString(replacement + strings.Join(lineBreaks, ""))
	})
	w.copyNonScalars(len(t.text))
	return w.out.String()
}

// tokenWriter copies a text from start to end, for Tokens.Replace.
type tokenWriter struct {
	text           string
	replaceComment func(text string, line int) string
	out            strings.Builder
	// offset is how much of text has been consumed, and line is the number of the line at offset.
	offset, line int
}

// consume returns the text from the current offset up to end, and moves past it.
func (w *tokenWriter) consume(end int) string {
	part := w.text[w.offset:end]
	w.offset = end
	w.line += len(anyBreak.FindAllStringIndex(part, -1))
	return part
}

// copyNonScalars copies the text up to end, and replaces its comments. That text must hold no scalar, so that every "#" in it
// starts a comment.
func (w *tokenWriter) copyNonScalars(end int) {
	start := w.offset
	for _, match := range anyComment.FindAllStringIndex(w.text[start:end], -1) {
		w.out.WriteString(w.consume(start + match[0]))
		comment := w.consume(start + match[1])
		w.out.WriteString(w.replaceComment(comment, w.line))
	}
	w.out.WriteString(w.consume(end))
}

// scalarExtent returns the offsets at which the content of a scalar begins and ends. start is the offset of the scalar
// itself, which may have an anchor, a tag and a block header before its content.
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

// offsetFinder turns the parser's lines and columns, which count characters, into offsets. It only moves forward.
type offsetFinder struct {
	text             string
	at, line, column int
}

func newOffsetFinder(text string) *offsetFinder {
	return &offsetFinder{text: text, at: len(text) - len(strings.TrimPrefix(text, bom)), line: 1, column: 1}
}

func (p *offsetFinder) offset(line, column int) int {
	for ; p.line < line; p.line++ {
		next := anyBreak.FindStringIndex(p.text[p.at:])
		if next == nil {
			return len(p.text)
		}
		p.at += next[1]
		p.column = 1
	}
	for ; p.column < column; p.column++ {
		_, size := utf8.DecodeRuneInString(p.text[p.at:])
		p.at += size
	}
	return p.at
}
