package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/internal/source/trim"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// jsonStream parses JSON into yaml.Nodes, one document or list item at a time, so that JSON and YAML share the decoder and
// its line numbers. The YAML library cannot do this: it parses a whole list at once, and rejects some JSON escapes.
type jsonStream struct {
	*decoder
	tokens *json.Decoder
	in     *lineCounter
}

func (d *decoder) newJSONStream(in io.Reader, firstLine int) *jsonStream {
	s := &jsonStream{decoder: d, in: &lineCounter{in: in, line: firstLine}}
	s.tokens = json.NewDecoder(s.in)
	s.tokens.UseNumber()
	d.fileLine = func(line int) int { return line }
	return s
}

func (d *decoder) readJSON(in io.Reader) error {
	for s := d.newJSONStream(in, 1); ; {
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
		if err := d.joinParts(0); err != nil {
			return err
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

// finishValue reads the rest of n, with null in place of the values that the shape drops. To save memory, the items of a
// top-level object or array are decoded at once instead of being added to n.
func (s *jsonStream) finishValue(n *yaml.Node, shape *trim.Shape, depth int) error {
	if n.Kind == yaml.ScalarNode {
		return nil
	}
	if depth >= maxNesting {
		return fmt.Errorf("exceeded max depth of %d", maxNesting)
	}
	for s.tokens.More() {
		key, nested, keep := "", shape, true
		if i := len(n.Content); n.Kind == yaml.MappingNode && i%2 == 1 {
			key = n.Content[i-1].Value
			nested, keep = shape.Field(key)
		}
		if !keep {
			if err := s.tokens.Decode(&skipped{}); err != nil {
				return err
			}
			n.Content = append(n.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
			continue
		}
		child, err := s.startValue()
		if err != nil {
			return err
		}
		if depth == 0 && key == "items" && child.Kind == yaml.SequenceNode {
			err = s.readItems(child, itemType(typeOf(n)))
		}
		if err == nil {
			err = s.finishValue(child, nested, depth+1)
		}
		if err == nil && depth == 0 && n.Kind == yaml.SequenceNode {
			s.in.documentSize, err = 0, s.document(child)
		} else {
			n.Content = append(n.Content, child)
		}
		if err != nil {
			return err
		}
	}
	_, err := s.tokens.Token()
	return err
}

// skipped makes the JSON library pass over a value.
type skipped struct{}

func (skipped) UnmarshalJSON([]byte) error { return nil }

// readItems decodes the items of a list. It stops at an item whose kind is not known before the end of the list, and leaves
// that item in the list.
func (s *jsonStream) readItems(list *yaml.Node, implied metav1.TypeMeta) error {
	for s.tokens.More() && len(list.Content) == 0 {
		var text json.RawMessage
		if err := s.tokens.Decode(&text); err != nil {
			return s.locate(err)
		}
		line := s.in.lineAt(s.tokens.InputOffset() - int64(len(text)))
		decode := func(d *decoder, shape *trim.Shape) error {
			item, err := d.parseItem(bytes.NewReader(text), line, shape)
			if err != nil {
				return err
			} else if !kindsKnown([]*yaml.Node{item}, implied) {
				list.Content = append(list.Content, item)
				return nil
			}
			return d.items([]*yaml.Node{item}, implied)
		}
		var err error
		if t, ok := leadingType(text); ok && !s.whole {
			err = s.startPart(func(d *decoder) error { return decode(d, d.shapeOf(t)) })
		} else if err = s.joinParts(0); err == nil {
			err = decode(s.decoder, nil)
		}
		if err != nil {
			return err
		} else if len(list.Content) == 0 {
			s.in.documentSize = 0
		}
	}
	return nil
}

func (d *decoder) parseItem(text io.Reader, line int, shape *trim.Shape) (*yaml.Node, error) {
	const itemDepth = 2
	s := d.newJSONStream(text, line)
	item, err := s.startValue()
	if err == nil {
		err = s.finishValue(item, shape, itemDepth)
	}
	if err != nil {
		return nil, s.withLine(err)
	}
	return item, nil
}

// locate reads a broken item again token by token, because only that finds the line of the mistake.
func (s *jsonStream) locate(err error) error {
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); !isSyntax && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	_, located := s.parseItem(s.tokens.Buffered(), s.in.lineAt(s.tokens.InputOffset()), nil)
	return cmp.Or(located, err)
}

var typeFields = regexp.MustCompile(`^\{\s*"(apiVersion|kind)":\s*"([\w./-]+)",\s*"(apiVersion|kind)":\s*"([\w./-]+)"`)

// leadingType returns the type of an object that starts with its apiVersion and kind, as nearly all that oc prints do.
func leadingType(text []byte) (metav1.TypeMeta, bool) {
	match := typeFields.FindStringSubmatch(string(text[:min(len(text), 256)]))
	if match == nil {
		return metav1.TypeMeta{}, false
	}
	fields := map[string]string{match[1]: match[2], match[3]: match[4]}
	return metav1.TypeMeta{APIVersion: fields["apiVersion"], Kind: fields["kind"]}, len(fields) == 2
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
	for at := 0; ; at++ {
		i := bytes.IndexByte(p[at:n], '\n')
		if i < 0 {
			break
		}
		at += i
		c.newlines = append(c.newlines, c.offset+int64(at))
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
