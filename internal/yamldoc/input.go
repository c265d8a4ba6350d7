package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewTextReader returns the text of an input file as UTF-8. It follows and removes a UTF-8 or UTF-16 byte order mark, and
// replaces invalid bytes with U+FFFD.
func NewTextReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(fastUTF8Decoder{unicode.UTF8.NewDecoder()}))
}

// fastUTF8Decoder copies valid UTF-8 without calling the decoder, which goes byte by byte and is many times slower.
type fastUTF8Decoder struct{ transform.Transformer }

func (t fastUTF8Decoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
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

// newParseError converts a YAML library's error. It parses the line number out of the message, because the error has no
// field for it.
func newParseError(err error) *ParseError {
	match := lineAndReason.FindStringSubmatch(SafeMessage(err))
	line, _ := strconv.Atoi(match[1])
	return &ParseError{Line: line, Err: errors.New(match[2])}
}

// SafeMessage returns the message of a YAML library's error without the input that it quotes, which may be a credential. For
// example, the library reports an unquoted password that starts with "*" as an unknown anchor, and quotes it.
func SafeMessage(err error) string {
	message := unknownAnchor.ReplaceAllString(err.Error(), "an alias refers to an anchor that is not defined above it")
	return quotedValue.ReplaceAllString(message, "")
}
