package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// chunkSize is how much of a long list is parsed at once. A syntax tree is about fifteen times the size of its text, and
// `oc get pods -A -o yaml` prints one document of hundreds of megabytes.
const chunkSize = 64 << 10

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
}

// readYAML reads the rest of a file, of which linesBefore lines have been read already.
func (d *decoder) readYAML(in *bufio.Reader, linesBefore int) error {
	s := yamlStream{decoder: d, linesBefore: linesBefore}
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
		if len(s.text)-s.itemsAt >= chunkSize && !s.parseAtOnce {
			return s.decodeChunk()
		}
	// Most lines are indented inside an item, and change nothing.
	case line[0] == ' ' && (s.itemsAt == 0 || s.itemPrefix != nil):
	case startsWithToken(line, []byte("---")):
		if !preamble.Match(s.text[:min(len(s.text), 4096)]) || bytes.Contains(s.text, []byte("\n---")) {
			return s.endDocument()
		}
	case s.linesDecoded == 0 && line[0] == 'i' && itemsKey.Match(line):
		s.itemsAt, s.headLines, s.itemPrefix = len(s.text)+len(line), countLines(s.text)+1, nil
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
	listHead, err := s.parse(head, func(line int) int { return s.linesBefore + line })
	if err != nil || len(listHead) != 1 {
		s.parseAtOnce = true
		return err
	}
	implied := itemType(typeOf(listHead[0]))
	chunk, err := s.parse(items, func(line int) int { return s.linesBefore + s.headLines + s.linesDecoded + line })
	if err != nil && !yamldoc.HasAnchor(listHead[0]) {
		return err
	}
	if s.parseAtOnce = err != nil || yamldoc.HasAnchor(chunk[0]) || !kindsKnown(chunk[0].Content, implied); s.parseAtOnce {
		return nil
	}
	err = s.items(chunk[0].Content, implied)
	s.text, s.linesDecoded = head, s.linesDecoded+countLines(items)
	return err
}

func (s *yamlStream) endDocument() error {
	roots, err := s.parse(s.text, func(line int) int {
		if line > s.headLines {
			line += s.linesDecoded
		}
		return s.linesBefore + line
	})
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := s.document(root); err != nil {
			return err
		}
	}
	*s = yamlStream{decoder: s.decoder, text: s.text[:0], linesBefore: s.linesBefore + s.linesDecoded + countLines(s.text)}
	return nil
}

// parse returns the root of each document. fileLine converts a line number in text to one in the file.
func (s *yamlStream) parse(text []byte, fileLine func(int) int) ([]*yaml.Node, error) {
	// The library's errors omit the line number for the first line, so a blank line is added before the text.
	in := io.MultiReader(strings.NewReader("\n"), bytes.NewReader(text))
	s.fileLine = func(line int) int { return fileLine(max(line-1, 1)) }
	roots, err := yamldoc.Documents(in)
	parseErr, failed := errors.AsType[*yamldoc.ParseError](err)
	switch {
	case !failed:
		return roots, err
	case parseErr.Line == 0:
		return nil, fmt.Errorf("on or after line %d: %w", fileLine(1), parseErr.Err)
	}
	return nil, errorOnLine(s.fileLine(parseErr.Line), parseErr.Err)
}

func startsWithToken(line, token []byte) bool {
	rest, ok := bytes.CutPrefix(line, token)
	return ok && (len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }
