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

// readJSON decodes a sequence of JSON documents.
func (d *decoder) readJSON(in io.Reader) error {
	s := d.newJSONStream(in, 1)
	for {
		root, err := s.startValue()
		_, notJSON := errors.AsType[*json.SyntaxError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case notJSON:
			// Like kubectl, read the rest as YAML, which allows JSON documents that are separated by "---".
			rest := bufio.NewReader(io.MultiReader(s.tokens.Buffered(), in))
			return d.readYAML(rest, s.currentLine()-1)
		case err != nil:
			return s.withLine(err)
		}
		if err := s.finishValue(root, nil, 0); err != nil {
			return s.withLine(err)
		}
		if err := d.joinAllParts(); err != nil {
			return err
		}
		if err := d.document(root); err != nil {
			return err
		}
		s.in.startDocument()
	}
}

func (s *jsonStream) currentLine() int { return s.in.lineAt(s.tokens.InputOffset()) }

// startValue reads a scalar, or the opening bracket of an object or array.
func (s *jsonStream) startValue() (*yaml.Node, error) {
	token, err := s.tokens.Token()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: s.currentLine()}
	switch token := token.(type) {
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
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

// finishValue reads the rest of n, which startValue has begun. It puts null in place of the values that the shape drops.
func (s *jsonStream) finishValue(n *yaml.Node, shape *trim.Shape, depth int) error {
	if n.Kind == yaml.ScalarNode {
		return nil
	}
	if depth >= maxNesting {
		return fmt.Errorf("exceeded max depth of %d", maxNesting)
	}
	for s.tokens.More() {
		if err := s.readChild(n, shape, depth); err != nil {
			return err
		}
	}
	_, err := s.tokens.Token() // This is the closing bracket.
	return err
}

// readChild reads the next key, value or item of parent. To save memory, the items of a top-level array or List are decoded
// into objects immediately, and are not added to the syntax tree.
func (s *jsonStream) readChild(parent *yaml.Node, shape *trim.Shape, depth int) error {
	var key string
	if afterKey := parent.Kind == yaml.MappingNode && len(parent.Content)%2 == 1; afterKey {
		key = parent.Content[len(parent.Content)-1].Value
		var keep bool
		if shape, keep = shape.Field(key); !keep {
			parent.Content = append(parent.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
			return s.tokens.Decode(&skippedValue{})
		}
	}
	child, err := s.startValue()
	if err != nil {
		return err
	}
	if depth == 0 && key == "items" && child.Kind == yaml.SequenceNode {
		if err := s.readItems(child, itemType(typeOf(parent))); err != nil {
			return err
		}
	}
	if err := s.finishValue(child, shape, depth+1); err != nil {
		return err
	}
	if depth == 0 && parent.Kind == yaml.SequenceNode {
		s.in.startDocument()
		return s.document(child)
	}
	parent.Content = append(parent.Content, child)
	return nil
}

// skippedValue makes the JSON library read a value without decoding it.
type skippedValue struct{}

func (skippedValue) UnmarshalJSON([]byte) error { return nil }

// readItems decodes the items of a List into objects. If an item has no type, and the kind of the List has not been read
// yet, readItems adds that item to list and stops. The caller then reads the remaining items into list too, and they are
// decoded when the List ends.
func (s *jsonStream) readItems(list *yaml.Node, implied metav1.TypeMeta) error {
	for s.tokens.More() && len(list.Content) == 0 {
		var text json.RawMessage
		if err := s.tokens.Decode(&text); err != nil {
			return s.locateSyntaxError(err)
		}
		line := s.in.lineAt(s.tokens.InputOffset() - int64(len(text)))
		decode := func(d *decoder, shape *trim.Shape) error {
			item, err := d.parseItem(bytes.NewReader(text), line, shape)
			if err != nil {
				return err
			} else if !haveKnownTypes([]*yaml.Node{item}, implied) {
				list.Content = append(list.Content, item)
				return nil
			}
			return d.items([]*yaml.Node{item}, implied)
		}
		var err error
		if t, ok := typeAtStart(text); ok && !s.noFastPaths {
			// The item has a type, so decode does not touch list from the other goroutine.
			err = s.startPart(func(d *decoder) error { return decode(d, d.shapeOf(t)) })
		} else {
			if err := s.joinAllParts(); err != nil {
				return err
			}
			err = decode(s.decoder, nil)
		}
		if err != nil {
			return err
		}
		if len(list.Content) == 0 {
			s.in.startDocument()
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

// locateSyntaxError adds the line number to the error for an invalid item. It reads the item again token by token, because
// decoding it as a whole does not tell where the error is.
func (s *jsonStream) locateSyntaxError(err error) error {
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); !isSyntax && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	_, located := s.parseItem(s.tokens.Buffered(), s.currentLine(), nil)
	return cmp.Or(located, err)
}

var typeFields = regexp.MustCompile(`^\{\s*"(apiVersion|kind)":\s*"([\w./-]+)",\s*"(apiVersion|kind)":\s*"([\w./-]+)"`)

// typePeekSize is how many bytes of an item are matched against typeFields.
const typePeekSize = 256

// typeAtStart returns the type of an object that starts with its apiVersion and kind, as nearly all that oc prints do.
func typeAtStart(text []byte) (metav1.TypeMeta, bool) {
	match := typeFields.FindStringSubmatch(string(text[:min(len(text), typePeekSize)]))
	if match == nil {
		return metav1.TypeMeta{}, false
	}
	fields := map[string]string{match[1]: match[2], match[3]: match[4]}
	return metav1.TypeMeta{APIVersion: fields["apiVersion"], Kind: fields["kind"]}, len(fields) == 2
}

func (s *jsonStream) withLine(err error) error {
	if _, hasLine := errors.AsType[*yamldoc.ParseError](err); hasLine {
		return err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTruncated
	}
	return errorOnLine(s.currentLine(), err)
}

// lineCounter turns offsets into line numbers, and enforces maxDocumentSize. The offsets must not decrease.
type lineCounter struct {
	in io.Reader
	// documentSize is the number of bytes that have been read since startDocument.
	documentSize int
	// line is the last result of lineAt, and offset is the number of bytes that have been read.
	line   int
	offset int64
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

// startDocument restarts the count for maxDocumentSize.
func (c *lineCounter) startDocument() { c.documentSize = 0 }

func (c *lineCounter) lineAt(offset int64) int {
	for len(c.newlines) > 0 && c.newlines[0] < offset {
		c.newlines = c.newlines[1:]
		c.line++
	}
	return c.line
}
