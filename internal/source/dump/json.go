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

// jsonStream parses JSON into yaml.Nodes, one document or list item at a time, so that JSON and YAML share the decoder and
// its line numbers. The YAML library cannot do this: it parses a whole list at once, and rejects some JSON escapes.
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
		root, err := s.startValue()
		if errors.Is(err, io.EOF) {
			return nil
		} else if _, notJSON := errors.AsType[*json.SyntaxError](err); notJSON {
			// Like kubectl, read the rest as YAML, which allows JSON documents that are separated by "---".
			return d.readYAML(bufio.NewReader(io.MultiReader(s.tokens.Buffered(), in)), s.in.lineAt(s.tokens.InputOffset())-1)
		} else if err != nil {
			return s.withLine(err)
		}
		if err := s.finishValue(root, nil, 0); err != nil {
			return s.withLine(err)
		}
		if err := d.document(root); err != nil {
			return err
		}
		s.in.documentSize = 0
	}
}

// startValue reads a scalar, or the opening bracket of an object or array.
func (s *jsonStream) startValue() (*yaml.Node, error) {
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

// finishValue reads the rest of n. If n is the "items" of a top-level object, list is that object. To save memory, such
// items and the items of a top-level array are decoded at once instead of being added to n.
func (s *jsonStream) finishValue(n, list *yaml.Node, depth int) error {
	if n.Kind == yaml.ScalarNode {
		return nil
	}
	if depth >= maxNesting {
		return fmt.Errorf("exceeded max depth of %d", maxNesting)
	}
	for s.tokens.More() {
		child, err := s.startValue()
		if err != nil {
			return err
		}
		var parentList *yaml.Node
		if i := len(n.Content); depth == 0 && i%2 == 1 && n.Content[i-1].Value == "items" && child.Kind == yaml.SequenceNode {
			parentList = n
		}
		if err := s.finishValue(child, parentList, depth+1); err != nil {
			return err
		}
		switch item := []*yaml.Node{child}; {
		case depth == 0 && n.Kind == yaml.SequenceNode:
			s.in.documentSize, err = 0, s.document(child)
		case list != nil && len(n.Content) == 0 && kindsKnown(item, itemType(typeOf(list))):
			s.in.documentSize, err = 0, s.items(item, itemType(typeOf(list)))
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

func (s *jsonStream) withLine(err error) error {
	if _, done := errors.AsType[*yamldoc.ParseError](err); done {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTruncated
	}
	return errorOnLine(s.in.lineAt(s.tokens.InputOffset()), err)
}

// lineCounter turns offsets into line numbers, and enforces maxDocumentSize. The offsets must not decrease.
type lineCounter struct {
	in                 io.Reader
	documentSize, line int
	offset             int64
	// newlines has the offsets of the newlines that have been read but not yet counted.
	newlines []int64
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.documentSize > maxDocumentSize {
		return 0, errDocumentSize
	}
	n, err := c.in.Read(p)
	for i, b := range p[:n] {
		if b == '\n' {
			c.newlines = append(c.newlines, c.offset+int64(i))
		}
	}
	c.offset += int64(n)
	c.documentSize += n
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int {
	for len(c.newlines) > 0 && c.newlines[0] < offset {
		c.newlines = c.newlines[1:]
		c.line++
	}
	return c.line
}
