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

// defaultChunkSize is how much of a long list is parsed at once. A syntax tree is about fifteen times the size of its text, and
// `oc get pods -A -o yaml` prints one document of hundreds of megabytes.
const defaultChunkSize = 256 << 10

// yamlStream splits YAML text so that the library parses one document, or one chunk of a long list's items, at a time. It
// splits only before a line that starts a document or an item of the top-level "items". Such a line cannot be part of a
// scalar or a nested value.
type yamlStream struct {
	*decoder
	// text is the current document, without the items that have been decoded already.
	text []byte
	// linesBefore is the number of lines in the file before text, and linesDecoded the number of lines removed from text.
	linesBefore, linesDecoded int
	// itemsStart is the offset in text of the line after "items:", or 0 outside that list.
	itemsStart int
	// headLines counts the lines of text before the items.
	headLines int
	// itemPrefix is the indentation and "-" that start each item.
	itemPrefix []byte
	// parseAtOnce is true for a list that cannot be split, because it uses anchors or its kind comes after its items.
	parseAtOnce bool
	// head is the syntax tree of the text before the items, once a chunk has needed it.
	head *yaml.Node
	// filter trims each document or chunk before it is parsed.
	filter *yamlfilter.Filter
}

// buffers are reused, because a must-gather has thousands of files.
type buffers struct {
	text   []byte
	filter yamlfilter.Filter
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// readYAML reads the rest of a file, of which linesBefore lines have been read already.
func (d *decoder) readYAML(in *bufio.Reader, linesBefore int) error {
	b := bufferPool.Get().(*buffers)
	s := yamlStream{decoder: d, linesBefore: linesBefore, text: b.text[:0], filter: &b.filter}
	defer func() {
		b.text = s.text
		bufferPool.Put(b)
	}()
	atLineStart := true // ReadSlice returns a line that is longer than its buffer in several pieces.
	for {
		line, err := in.ReadSlice('\n')
		if atLineStart && len(line) > 0 {
			if err := s.startLine(line); err != nil {
				return err
			}
		}
		s.text = append(s.text, line...)
		if len(s.text) > maxDocumentSize {
			return errorOnLine(s.linesBefore+s.linesDecoded+1, errDocumentSize)
		}
		atLineStart = err == nil
		switch {
		case errors.Is(err, io.EOF):
			afterLastNewline := s.text[bytes.LastIndexByte(s.text, '\n')+1:]
			d.lacksFinalNewline = len(bytes.TrimSpace(afterLastNewline)) > 0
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
		if len(s.text)-s.itemsStart >= cmp.Or(s.chunkSize, defaultChunkSize) && !s.parseAtOnce {
			return s.decodeChunk()
		}
	// Most lines are indented inside an item, and change nothing.
	case line[0] == ' ' && (s.itemsStart == 0 || s.itemPrefix != nil):
	case startsWithToken(line, []byte("---")):
		if !s.hasOnlyPreamble() {
			return s.endDocument()
		}
	case s.linesDecoded == 0 && line[0] == 'i' && itemsKey.Match(line):
		s.itemsStart = len(s.text) + len(line)
		s.headLines = countLines(s.text) + 1
		s.itemPrefix, s.head = nil, nil
	// The line is the first item, a comment, or the key that follows the list.
	case s.itemsStart > 0:
		switch content := bytes.TrimLeft(line, " \r\n"); {
		case len(content) == 0 || content[0] == '#':
		case s.itemPrefix == nil && startsWithToken(content, []byte("-")):
			s.itemPrefix = slices.Clone(line[:len(line)-len(content)+1])
		default:
			s.itemsStart, s.itemPrefix = 0, nil
		}
	}
	return nil
}

// hasOnlyPreamble reports whether text starts with a directive and has no "---" yet. The next "---" then belongs to the same
// document.
func (s *yamlStream) hasOnlyPreamble() bool {
	const maxPreambleSize = 4096
	return preamble.Match(s.text[:min(len(s.text), maxPreambleSize)]) && !bytes.Contains(s.text, []byte("\n---"))
}

// decodeChunk decodes the items that are in text and removes them from it. If they cannot be decoded without the rest of
// their list, it leaves them in text and sets parseAtOnce.
func (s *yamlStream) decodeChunk() error {
	head, items := s.text[:s.itemsStart], s.text[s.itemsStart:]
	if s.head == nil {
		roots, err := s.parse(head, func(line int) int { return s.linesBefore + line })
		if err != nil || len(roots) != 1 {
			s.parseAtOnce = true
			return err
		}
		s.head = roots[0]
	}
	if err := s.decodeItems(items); err != nil || s.parseAtOnce {
		return err
	}
	s.text = head
	s.linesDecoded += countLines(items)
	return nil
}

// decodeItems decodes the text of some items of the current list, or sets parseAtOnce.
func (s *yamlStream) decodeItems(items []byte) error {
	implied := itemType(typeOf(s.head))
	linesAbove := s.linesBefore + s.headLines + s.linesDecoded
	fileLine := func(line int) int { return linesAbove + line }
	if root, ok := s.scan(items); ok && s.filterItems(root, implied) {
		return s.startFilteredPart(fileLine, func(d *decoder, list *yaml.Node) error { return d.items(list.Content, implied) })
	}
	if err := s.joinAllParts(); err != nil {
		return err
	}
	roots, err := s.parse(items, fileLine)
	// If the head has an anchor, the error may only mean that an item refers to that anchor.
	if err != nil && !yamldoc.HasAnchor(s.head) {
		return err
	}
	s.parseAtOnce = err != nil || yamldoc.HasAnchor(roots[0]) || !haveKnownTypes(roots[0].Content, implied)
	if s.parseAtOnce {
		return nil
	}
	return s.items(roots[0].Content, implied)
}

// endDocument decodes the document in text, and resets the stream for the next document.
func (s *yamlStream) endDocument() error {
	// These are copied, because fileLine may be called from another goroutine after the reset below.
	linesBefore, headLines, linesDecoded := s.linesBefore, s.headLines, s.linesDecoded
	fileLine := func(line int) int {
		if line > headLines {
			line += linesDecoded
		}
		return linesBefore + line
	}
	text := s.text
	*s = yamlStream{decoder: s.decoder, filter: s.filter, text: text[:0], linesBefore: linesBefore + linesDecoded + countLines(text)}
	if root, ok := s.scan(text); ok {
		// The root is either a mapping or a list of objects, so only one of these calls has an effect.
		s.filterObject(root, metav1.TypeMeta{})
		s.filterItems(root, metav1.TypeMeta{})
		return s.startFilteredPart(fileLine, (*decoder).document)
	}
	if err := s.joinAllParts(); err != nil {
		return err
	}
	return s.decodeText(text, fileLine, (*decoder).document)
}

// scan passes a text to the filter, and reports whether the filter can trim it. If not, the caller must join the earlier
// parts and then parse the text unfiltered.
func (s *yamlStream) scan(text []byte) (root yamlfilter.Value, ok bool) {
	if s.noFastPaths || s.rewrite != nil {
		return root, false
	}
	return s.filter.Scan(text)
}

// startFilteredPart starts a part that decodes the filter's result.
func (s *yamlStream) startFilteredPart(fileLine func(int) int, decode func(*decoder, *yaml.Node) error) error {
	text, originalLine := s.filter.Result()
	filteredToFileLine := func(line int) int { return fileLine(originalLine(line)) }
	return s.startPart(func(d *decoder) error { return d.decodeText(text, filteredToFileLine, decode) })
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

// startsWithToken reports whether a line starts with token, followed by white space or nothing.
func startsWithToken(line, token []byte) bool {
	rest, ok := bytes.CutPrefix(line, token)
	return ok && (len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }
