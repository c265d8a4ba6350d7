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

// pieceSize is how much of a long list is parsed at once. A syntax tree is some fifteen times the size of its text,
// and `oc get pods -A -o yaml` is one document of hundreds of megabytes.
const pieceSize = 64 << 10

// yamlStream hands the YAML library one document, or one run of a long list's items, at a time. It cuts only before
// a line that starts a document or an item of the top-level "items", which no scalar or nested value may contain.
type yamlStream struct {
	*decoder
	// text is the current document, less the items that have been cut out of it.
	text []byte
	// before counts the lines of the file before text, and cut those taken out of it.
	before, cut int
	// itemsAt is the offset in text of the line after "items:", or 0 outside that list.
	itemsAt int
	// headLines counts the lines of text before the items.
	headLines int
	// dash is how the list's items begin: their indentation and "-".
	dash []byte
	// uncuttable is set for a list whose items depend on each other, or on a kind that is yet to come.
	uncuttable bool
}

// readYAML reads what follows the given number of lines.
func (d *decoder) readYAML(in *bufio.Reader, before int) error {
	s := yamlStream{decoder: d, before: before}
	for lineStart := true; ; {
		line, err := in.ReadSlice('\n')
		if lineStart && len(line) > 0 {
			if err := s.startLine(line); err != nil {
				return err
			}
		}
		if s.text = append(s.text, line...); len(s.text) > maxHeld {
			return errorOnLine(s.before+s.cut+1, errHeld)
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
	// preamble is what may come before the "---" of the document that it belongs to.
	preamble = regexp.MustCompile(`^(\s*(#.*)?\n)*%`)
)

func (s *yamlStream) startLine(line []byte) error {
	switch {
	case len(s.dash) > 0 && startsWithToken(line, s.dash):
		if len(s.text)-s.itemsAt >= pieceSize && !s.uncuttable {
			return s.cutItems()
		}
	case line[0] == ' ' && (s.itemsAt == 0 || s.dash != nil):
	case startsWithToken(line, []byte("---")):
		if !preamble.Match(s.text[:min(len(s.text), 4096)]) || bytes.Contains(s.text, []byte("\n---")) {
			return s.endDocument()
		}
	case s.cut == 0 && line[0] == 'i' && itemsKey.Match(line):
		s.itemsAt, s.headLines, s.dash = len(s.text)+len(line), lines(s.text)+1, nil
	case s.itemsAt > 0:
		switch content := bytes.TrimLeft(line, " \r\n"); {
		case len(content) == 0 || content[0] == '#':
		case s.dash == nil && startsWithToken(content, []byte("-")):
			s.dash = slices.Clone(line[:len(line)-len(content)+1])
		default:
			s.itemsAt, s.dash = 0, nil
		}
	}
	return nil
}

func (s *yamlStream) cutItems() error {
	head, items := s.text[:s.itemsAt], s.text[s.itemsAt:]
	frame, err := s.parse(head, func(line int) int { return s.before + line })
	if err != nil || len(frame) != 1 {
		s.uncuttable = true
		return err
	}
	implied := itemType(typeOf(frame[0]))
	piece, err := s.parse(items, func(line int) int { return s.before + s.headLines + s.cut + line })
	if err != nil && !hasAnchor(frame[0]) {
		return err
	}
	if s.uncuttable = err != nil || hasAnchor(piece[0]) || !allTyped(piece[0].Content, implied); s.uncuttable {
		return nil
	}
	err = s.items(piece[0].Content, implied)
	s.text, s.cut = head, s.cut+lines(items)
	return err
}

func (s *yamlStream) endDocument() error {
	roots, err := s.parse(s.text, func(line int) int {
		if line > s.headLines {
			line += s.cut
		}
		return s.before + line
	})
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := s.document(root); err != nil {
			return err
		}
	}
	*s = yamlStream{decoder: s.decoder, text: s.text[:0], before: s.before + s.cut + lines(s.text)}
	return nil
}

// parse returns the root of each document, and has the decoder translate their line numbers into the file's.
func (s *yamlStream) parse(text []byte, fileLine func(int) int) ([]*yaml.Node, error) {
	// The library's errors give no number for the first line, so that one is left blank.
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

func hasAnchor(n *yaml.Node) bool { return n.Anchor != "" || slices.ContainsFunc(n.Content, hasAnchor) }

func startsWithToken(line, token []byte) bool {
	rest, ok := bytes.CutPrefix(line, token)
	return ok && (len(rest) == 0 || strings.IndexByte(" \t\r\n", rest[0]) >= 0)
}

func lines(text []byte) int { return bytes.Count(text, []byte("\n")) }
