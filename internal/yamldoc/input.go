package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewTextReader returns the text of an input file as UTF-8. It follows and removes a UTF-8 or UTF-16 byte order mark, and
// replaces invalid bytes with U+FFFD.
func NewTextReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(validFirst{unicode.UTF8.NewDecoder()}))
}

// validFirst copies valid UTF-8 without calling the decoder, which goes byte by byte and is many times slower.
type validFirst struct{ transform.Transformer }

func (t validFirst) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return t.Transformer.Transform(dst, src, atEOF)
}

// ParseError says on which line a text cannot be read, and why. Line is 0 if the YAML library did not report one.
type ParseError struct {
	Line int
	Err  error
}

func (e *ParseError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *ParseError) Unwrap() error { return e.Err }

// Documents returns the root node of each YAML document in a text. Its error is a *ParseError.
func Documents(text io.Reader) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(text); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, newParseError(err)
		}
		roots = append(roots, document.Content...)
	}
}

var (
	lineAndReason = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`unknown anchor '.*' referenced`)
	quotedValue   = regexp.MustCompile("(?s) `.*`")
)

// newParseError takes the line number out of the message of a YAML library's error, which has no field for it.
func newParseError(err error) *ParseError {
	match := lineAndReason.FindStringSubmatch(SafeMessage(err))
	line, _ := strconv.Atoi(match[1])
	return &ParseError{line, errors.New(match[2])}
}

// SafeMessage returns the message of a YAML library's error without the input that it quotes, which may be a credential.
// For example, an unquoted password that starts with "*" is reported as an unknown anchor.
func SafeMessage(err error) string {
	message := unknownAnchor.ReplaceAllString(err.Error(), "an alias refers to an anchor that is not defined above it")
	return quotedValue.ReplaceAllString(message, "")
}

// Resolve returns the node that an alias refers to, or n itself if it is not an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether a parsed node is null, or was left empty.
func IsNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// HasAnchor reports whether a node, or one inside it, has an anchor.
func HasAnchor(n *yaml.Node) bool { return n.Anchor != "" || slices.ContainsFunc(n.Content, HasAnchor) }

// Field returns the value of a key in a mapping, or nil. Keys that are merged in with "<<" count, but the mapping's own
// keys take precedence. n may be nil.
func Field(n *yaml.Node, key string) *yaml.Node {
	mergesLeft := 100 // The limit ends the search when mappings merge each other in a cycle.
	return findField(n, key, &mergesLeft)
}

func findField(n *yaml.Node, key string, mergesLeft *int) *yaml.Node {
	if n == nil || n.Kind != yaml.MappingNode {
		return nil
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return Resolve(n.Content[i+1])
		} else if isMerge(n.Content[i]) {
			merged = MergeSources(n.Content[i+1])
		}
	}
	for ; len(merged) > 0 && *mergesLeft > 0; merged = merged[1:] {
		*mergesLeft--
		if value := findField(Resolve(merged[0]), key, mergesLeft); value != nil {
			return value
		}
	}
	return nil
}

// MergeSources returns the mappings that the value of a "<<" key names. The value is one mapping or a list of them.
func MergeSources(value *yaml.Node) []*yaml.Node {
	if list := Resolve(value); list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return []*yaml.Node{value}
}

// FieldText returns the text of the scalar that Field finds, or "" if it is missing or null.
func FieldText(n *yaml.Node, key string) string {
	if value := Field(n, key); value != nil && !IsNull(value) {
		return value.Value
	}
	return ""
}
