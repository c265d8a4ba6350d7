package dump

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// jsonStream builds from JSON the syntax trees that YAML gives, a document or a list item at a time. The YAML library
// would need a whole list at once, and refuses some of JSON's escapes.
type jsonStream struct {
	*decoder
	tokens *json.Decoder
	in     *lineCounter
}

func (d *decoder) readJSON(in io.Reader) error {
	s := jsonStream{decoder: d, in: &lineCounter{in: in, line: 1}}
	s.tokens = json.NewDecoder(s.in)
	s.tokens.UseNumber()
	d.fileLine = func(line int) int { return line }
	for {
		root, err := s.open()
		if errors.Is(err, io.EOF) {
			return nil
		} else if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
			// As kubectl does, for documents that are separated by "---".
			return d.readYAML(bufio.NewReader(io.MultiReader(s.tokens.Buffered(), in)), s.in.lineAt(s.tokens.InputOffset())-1)
		} else if err != nil {
			return s.located(err)
		}
		if err := s.fill(root, nil, 0); err != nil {
			return s.located(err)
		}
		if err := d.document(root); err != nil {
			return err
		}
		s.in.held = 0
	}
}

// open reads a scalar, or the start of a collection.
func (s *jsonStream) open() (*yaml.Node, error) {
	token, err := s.tokens.Token()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: s.in.lineAt(s.tokens.InputOffset())}
	switch token := token.(type) {
	case json.Delim:
		if n.Kind = yaml.SequenceNode; token == '{' {
			n.Kind = yaml.MappingNode
		}
	case string:
		n.Tag, n.Value = "!!str", token
	case json.Number:
		n.Value = token.String()
	case bool:
		n.Tag, n.Value = "!!bool", strconv.FormatBool(token)
	default:
		n.Tag, n.Value = "!!null", "null"
	}
	return n, nil
}

// fill reads the rest of a value. The items of a top-level array, or of a list, go straight to the decoder instead.
func (s *jsonStream) fill(n, list *yaml.Node, depth int) error {
	if n.Kind == yaml.ScalarNode {
		return nil
	}
	if depth >= maxNesting {
		return fmt.Errorf("exceeded max depth of %d", maxNesting)
	}
	for s.tokens.More() {
		child, err := s.open()
		if err != nil {
			return err
		}
		var owner *yaml.Node
		if i := len(n.Content); depth == 0 && i%2 == 1 && n.Content[i-1].Value == "items" && child.Kind == yaml.SequenceNode {
			owner = n
		}
		if err := s.fill(child, owner, depth+1); err != nil {
			return err
		}
		switch item := []*yaml.Node{child}; {
		case depth == 0 && n.Kind == yaml.SequenceNode:
			s.in.held, err = 0, s.document(child)
		case list != nil && len(n.Content) == 0 && allTyped(item, itemType(typeOf(list))):
			s.in.held, err = 0, s.items(item, itemType(typeOf(list)))
		default:
			n.Content = append(n.Content, child)
		}
		if err != nil {
			return err
		}
	}
	_, err := s.tokens.Token()
	return err
}

func (s *jsonStream) located(err error) error {
	if _, done := errors.AsType[*yamldoc.ParseError](err); done {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return errorOnLine(s.in.lineAt(s.tokens.InputOffset()), err)
}

// lineCounter finds the lines of offsets, which must not go back, and enforces maxHeld.
type lineCounter struct {
	in         io.Reader
	held, line int
	offset     int64
	// breaks are the offsets of the line ends that have been read and not yet counted.
	breaks []int64
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.held > maxHeld {
		return 0, errHeld
	}
	n, err := c.in.Read(p)
	for i, b := range p[:n] {
		if b == '\n' {
			c.breaks = append(c.breaks, c.offset+int64(i))
		}
	}
	c.offset += int64(n)
	c.held += n
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int {
	for len(c.breaks) > 0 && c.breaks[0] < offset {
		c.breaks = c.breaks[1:]
		c.line++
	}
	return c.line
}
