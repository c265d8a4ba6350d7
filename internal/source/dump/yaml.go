package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/source/yamlfilter"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// chunkSize is how much of a long list is parsed at once. A syntax tree is about fifteen times the size of its text, and
// `oc get pods -A -o yaml` prints one document of hundreds of megabytes.
const chunkSize = 256 << 10

// yamlStream splits YAML text so that the library parses one document, or one chunk of a long list's items, at a time. It
// splits only before a line that starts a document or an item of the top-level "items". Such a line cannot be part of a
// scalar or a nested value.
type yamlStream struct {
	*decoder
	// text is the current document, without the items that have been decoded already.
	text []byte
	// linesBefore is the number of lines in the file before text, and linesDecoded the number of lines removed from text.
	linesBefore, linesDecoded int
	// itemsAt is the offset in text of the line after "items:", or 0 outside that list.
	itemsAt int
	// headLines counts the lines of text before the items.
	headLines int
	// itemPrefix is the indentation and "-" that start each item.
	itemPrefix []byte
	// parseAtOnce is true for a list that cannot be split, because it uses anchors or its kind comes after its items.
	parseAtOnce bool
	// head is the syntax tree of the text before the items, once a chunk has needed it.
	head *yaml.Node
	*buffers
}

// buffers are reused, because a must-gather has thousands of files.
type buffers struct {
	spare  []byte
	filter yamlfilter.Filter
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// readYAML reads the rest of a file, of which linesBefore lines have been read already.
func (d *decoder) readYAML(in *bufio.Reader, linesBefore int) error {
	b := bufferPool.Get().(*buffers)
	s := yamlStream{decoder: d, linesBefore: linesBefore, text: b.spare[:0], buffers: b}
	defer func() {
		b.spare = s.text
		bufferPool.Put(b)
	}()
	for lineStart := true; ; {
		line, err := in.ReadSlice('\n')
		if lineStart && len(line) > 0 {
			if err := s.startLine(line); err != nil {
				return err
			}
		}
		if s.text = append(s.text, line...); len(s.text) > maxDocumentSize {
			return errorOnLine(s.linesBefore+s.linesDecoded+1, errDocumentSize)
		}
		switch lineStart = err == nil; {
		case errors.Is(err, io.EOF):
			d.unterminated = len(bytes.TrimSpace(s.text[bytes.LastIndexByte(s.text, '\n')+1:])) > 0
			return s.endDocument()
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

var (
	itemsKey = regexp.MustCompile(`^items: *(#.*)?\r?\n`)
	// preamble matches a directive such as %YAML, which comes before the "---" of its own document.
	preamble = regexp.MustCompile(`^(\s*(#.*)?\n)*%`)
)

// startLine is called before a line is added to text. It decodes the document or chunk that ends before the line, if any.
func (s *yamlStream) startLine(line []byte) error {
	switch {
	case len(s.itemPrefix) > 0 && startsWithToken(line, s.itemPrefix):
		if len(s.text)-s.itemsAt >= cmp.Or(s.chunkSize, chunkSize) && !s.parseAtOnce {
			return s.decodeChunk()
		}
	// Most lines are indented inside an item, and change nothing.
	case line[0] == ' ' && (s.itemsAt == 0 || s.itemPrefix != nil):
	case startsWithToken(line, []byte("---")):
		if !preamble.Match(s.text[:min(len(s.text), 4096)]) || bytes.Contains(s.text, []byte("\n---")) {
			return s.endDocument()
		}
	case s.linesDecoded == 0 && line[0] == 'i' && itemsKey.Match(line):
		s.itemsAt, s.headLines, s.itemPrefix, s.head = len(s.text)+len(line), countLines(s.text)+1, nil, nil
	// The line is the first item, a comment, or the key that follows the list.
	case s.itemsAt > 0:
		switch content := bytes.TrimLeft(line, " \r\n"); {
		case len(content) == 0 || content[0] == '#':
		case s.itemPrefix == nil && startsWithToken(content, []byte("-")):
			s.itemPrefix = slices.Clone(line[:len(line)-len(content)+1])
		default:
			s.itemsAt, s.itemPrefix = 0, nil
		}
	}
	return nil
}

// decodeChunk decodes the items that are in text and removes them from it.
func (s *yamlStream) decodeChunk() error {
	head, items := s.text[:s.itemsAt], s.text[s.itemsAt:]
	if s.head == nil {
		roots, err := s.parse(head, func(line int) int { return s.linesBefore + line })
		if err != nil || len(roots) != 1 {
			s.parseAtOnce = true
			return err
		}
		s.head = roots[0]
	}
	implied, linesAbove := itemType(typeOf(s.head)), s.linesBefore+s.headLines+s.linesDecoded
	fileLine := func(line int) int { return linesAbove + line }
	decode := func(d *decoder, root *yaml.Node) error { return d.items(root.Content, implied) }
	var err error
	if root, sure := s.scan(items); sure && s.filterItems(root, implied) {
		err = s.startFiltered(fileLine, decode)
	} else {
		if err := s.joinParts(0); err != nil {
			return err
		}
		chunk, parseErr := s.parse(items, fileLine)
		if parseErr != nil && !yamldoc.HasAnchor(s.head) {
			return parseErr
		}
		if s.parseAtOnce = parseErr != nil || yamldoc.HasAnchor(chunk[0]) || !kindsKnown(chunk[0].Content, implied); s.parseAtOnce {
			return nil
		}
		err = decode(s.decoder, chunk[0])
	}
	s.text, s.linesDecoded = head, s.linesDecoded+countLines(items)
	return err
}

func (s *yamlStream) endDocument() error {
	linesBefore, headLines, linesDecoded := s.linesBefore, s.headLines, s.linesDecoded
	fileLine := func(line int) int {
		if line > headLines {
			line += linesDecoded
		}
		return linesBefore + line
	}
	text := s.text
	*s = yamlStream{decoder: s.decoder, buffers: s.buffers, text: text[:0], linesBefore: linesBefore + linesDecoded + countLines(text)}
	if root, sure := s.scan(text); sure {
		s.filterObject(root, metav1.TypeMeta{})
		s.filterItems(root, metav1.TypeMeta{})
		return s.startFiltered(fileLine, (*decoder).document)
	}
	if err := s.joinParts(0); err != nil {
		return err
	}
	return s.decodeText(text, fileLine, (*decoder).document)
}

// scan gives a text to the filter. What the filter is not sure of is parsed whole, and after all that comes before it.
func (s *yamlStream) scan(text []byte) (root yamlfilter.Value, sure bool) {
	if s.whole || s.rewrite != nil {
		return root, false
	}
	return s.filter.Scan(text)
}

// startFiltered decodes what the filter has left on another core.
func (s *yamlStream) startFiltered(fileLine func(int) int, decode func(*decoder, *yaml.Node) error) error {
	text, wholeLine := s.filter.Result()
	return s.startPart(func(d *decoder) error {
		return d.decodeText(text, func(line int) int { return fileLine(wholeLine(line)) }, decode)
	})
}

func (d *decoder) decodeText(text []byte, fileLine func(int) int, decode func(*decoder, *yaml.Node) error) error {
	roots, err := d.parse(text, fileLine)
	for i := 0; i < len(roots) && err == nil; i++ {
		err = decode(d, roots[i])
	}
	return err
}

// parse returns the root of each document. fileLine converts a line number in text to one in the file.
func (d *decoder) parse(text []byte, fileLine func(int) int) ([]*yaml.Node, error) {
	// The library's errors omit the line number for the first line, so a blank line is added before the text.
	in := io.MultiReader(strings.NewReader("\n"), bytes.NewReader(text))
	d.fileLine = func(line int) int { return fileLine(max(line-1, 1)) }
	roots, err := yamldoc.Documents(in)
	parseErr, failed := errors.AsType[*yamldoc.ParseError](err)
	switch {
	case !failed:
		return roots, err
	case parseErr.Line == 0:
		return nil, fmt.Errorf("on or after line %d: %w", fileLine(1), parseErr.Err)
	}
	return nil, errorOnLine(d.fileLine(parseErr.Line), parseErr.Err)
}

func startsWithToken(line, token []byte) bool {
	rest, ok := bytes.CutPrefix(line, token)
	return ok && (len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }
