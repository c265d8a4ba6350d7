package yamlfilter

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// These limits are lower than the YAML library's. A text that exceeds them is not filtered, so the library decides whether
// it is valid.
const (
	maxDepth     = 100
	maxKeyLength = 1000
)

// scanner finds the keys and list items of a text. The methods that scan a value return true only if the YAML library
// certainly accepts the scanned text and reads it in the same way.
type scanner struct {
	text    []byte
	entries []entry
	// The current line is text[line:end], without its line break. pos is in that line, and next starts the line after it.
	line, pos, end, next int
}

// column returns the column of pos. At the end of the text it returns -1, which ends every open block.
func (s *scanner) column() int {
	if s.line == len(s.text) {
		return -1
	}
	return s.pos - s.line
}

func (s *scanner) rest() []byte { return s.text[s.pos:s.end] }

func (s *scanner) skipSpaces() {
	text, pos := s.text[:s.end], s.pos
	for pos < len(text) && text[pos] == ' ' {
		pos++
	}
	s.pos = pos
}

// nextLine moves past the indentation of the next line that is not blank.
func (s *scanner) nextLine() {
	for {
		s.line, s.pos = s.next, s.next
		s.end, s.next = len(s.text), len(s.text)
		if i := bytes.IndexByte(s.text[s.line:], '\n'); i >= 0 {
			s.end, s.next = s.line+i, s.line+i+1
			if i > 0 && s.text[s.end-1] == '\r' {
				s.end--
			}
		}
		s.skipSpaces()
		if s.pos < s.end || s.line == len(s.text) {
			return
		}
	}
}

// document scans the whole text: leading comments, an optional "---", and one mapping or list.
func (s *scanner) document() bool {
	s.nextLine()
	for s.column() == 0 && s.text[s.pos] == '#' {
		s.nextLine()
	}
	if s.column() == 0 && string(s.rest()) == "---" {
		s.nextLine()
	}
	s.entries = append(s.entries, entry{})
	const rootIndex, rootColumn = 0, -1
	ok := (s.atItem() || s.findColon() >= 0) && s.block(rootIndex, rootColumn, 0)
	s.entries[rootIndex].next = len(s.entries)
	return ok && s.column() < 0
}

// block scans the value of the entry at entryIndex, where that value starts a line or follows a dash. parentColumn is the
// column of the entry's key or dash.
func (s *scanner) block(entryIndex, parentColumn, depth int) bool {
	switch {
	case depth > maxDepth:
		return false
	case s.atItem():
		s.entries[entryIndex].kind = list
		return s.list(depth)
	case s.findColon() >= 0:
		s.entries[entryIndex].kind = mapping
		return s.mapping(depth)
	}
	return s.scalar(parentColumn)
}

func (s *scanner) atItem() bool {
	return s.pos < s.end && s.text[s.pos] == '-' && (s.pos+1 == s.end || s.text[s.pos+1] == ' ')
}

func (s *scanner) list(depth int) bool {
	column := s.column()
	for s.column() == column && s.atItem() {
		item := len(s.entries)
		s.entries = append(s.entries, entry{})
		s.pos++
		s.skipSpaces()
		if s.pos == s.end {
			s.nextLine()
		}
		if s.column() > column && !s.block(item, column, depth+1) {
			return false
		}
		s.entries[item].next = len(s.entries)
	}
	return s.column() <= column
}

func (s *scanner) mapping(depth int) bool {
	column := s.column()
	for s.column() == column {
		colon := s.findColon()
		if colon < 0 {
			return false
		}
		field := len(s.entries)
		s.entries = append(s.entries, entry{lineStart: s.line, keyStart: s.pos, colon: colon})
		s.pos = colon + 1
		ok := true
		s.skipSpaces()
		if s.pos < s.end {
			ok = s.scalar(column)
		} else {
			s.nextLine()
			// The items of a list may be in the same column as the list's key.
			if s.column() > column || s.column() == column && s.atItem() {
				ok = s.block(field, column, depth+1)
			}
		}
		if !ok {
			return false
		}
		s.entries[field].end = s.line
		s.entries[field].next = len(s.entries)
	}
	return s.column() < column
}

// findColon returns the offset of the colon after the key at pos. It returns -1 if there is no key, or if the key would have
// to be decoded, for example because it has an escape sequence.
func (s *scanner) findColon() int {
	rest := s.rest()
	var keyLength int
	switch {
	case len(rest) == 0:
		return -1
	case rest[0] == '"' || rest[0] == '\'':
		quotedLength := bytes.IndexByte(rest[1:], rest[0])
		keyLength = quotedLength + len(`""`)
		if quotedLength < 0 || bytes.ContainsAny(rest[:keyLength], "\\\t") {
			return -1
		}
	case !startsPlain(rest) || rest[0] == '<' || s.pos == s.line && (rest[0] == '-' || rest[0] == '.'):
		return -1 // This may be the merge key "<<", or a marker such as "---".
	default:
		keyLength = plainLength(rest)
		if rest[keyLength-1] == ' ' {
			return -1
		}
	}
	if keyLength > maxKeyLength || keyLength == len(rest) || rest[keyLength] != ':' || keyLength+1 < len(rest) && rest[keyLength+1] != ' ' {
		return -1
	}
	return s.pos + keyLength
}

// isIndicator is true for the characters that have a special meaning at the start of a YAML scalar.
var isIndicator = func() (is [256]bool) {
	for _, c := range []byte("-?:,[]{}#&*!|>'\"%@`\t") {
		is[c] = true
	}
	return is
}()

// startsPlain reports whether a text starts with a plain, that is unquoted, scalar.
func startsPlain(text []byte) bool {
	return !isIndicator[text[0]] || text[0] == '-' && len(text) > 1 && text[1] != ' ' && text[1] != '\t'
}

// plainLength returns the length of the plain scalar at the start of a line. It ends at the colon of a key, a comment or a
// tab.
func plainLength(line []byte) int {
	for i, c := range line {
		if c > ':' { // This is a fast path: no character above the colon can end the scalar.
			continue
		}
		if c == ':' && (i+1 == len(line) || line[i+1] == ' ') || c == '#' && (i == 0 || line[i-1] == ' ') || c == '\t' {
			return i
		}
	}
	return len(line)
}

// scalar scans a value that has no entries, and moves to the line after it.
func (s *scanner) scalar(parentColumn int) bool {
	switch rest := s.rest(); {
	case string(rest) == "{}" || string(rest) == "[]":
		s.nextLine()
		return true
	case rest[0] == '"' || rest[0] == '\'':
		return s.quoted(parentColumn)
	case rest[0] == '|' || rest[0] == '>':
		return s.blockScalar(parentColumn)
	case !startsPlain(rest):
		return false
	}
	// A plain scalar continues on the following lines for as long as they are indented below its parent.
	for plainLength(s.rest()) == len(s.rest()) {
		s.nextLine()
		if s.column() <= parentColumn {
			return true
		}
	}
	return false
}

// quoted scans a scalar in single or double quotes, which may span several lines. Nothing may follow the closing quote.
func (s *scanner) quoted(parentColumn int) bool {
	quote := s.text[s.pos]
	for s.pos++; s.column() > parentColumn; s.nextLine() {
		rest := s.rest()
		for i := 0; i < len(rest); i++ {
			switch c := rest[i]; {
			case c == '\\' && quote == '"':
				i++
				if !isEscape(rest[i:]) {
					return false
				}
			case c != quote:
			case quote == '\'' && i+1 < len(rest) && rest[i+1] == quote:
				i++ // Two single quotes stand for one.
			default:
				s.nextLine()
				return i+1 == len(rest)
			}
		}
	}
	return false
}

// isEscape reports whether the text after a backslash starts with a valid escape sequence.
func isEscape(rest []byte) bool {
	if len(rest) == 0 || strings.IndexByte(`0abtnvfre "\N_LP`, rest[0]) >= 0 {
		return true
	}
	digits := map[byte]int{'x': 2, 'u': 4, 'U': 8}[rest[0]]
	if digits == 0 || len(rest) <= digits {
		return false
	}
	code, err := strconv.ParseUint(string(rest[1:1+digits]), 16, 31)
	return err == nil && utf8.ValidRune(rune(code))
}

// blockScalar scans a scalar that starts with "|" or ">". Its header may give the indentation as a digit, and end in "-" or
// "+".
func (s *scanner) blockScalar(parentColumn int) bool {
	header := s.rest()[1:]
	indent := 0
	if len(header) > 0 && '1' <= header[0] && header[0] <= '9' {
		indent = parentColumn + int(header[0]-'0')
		header = header[1:]
	}
	if len(header) > 1 || len(header) == 1 && header[0] != '-' && header[0] != '+' {
		return false
	}
	afterHeader := s.next
	s.nextLine()
	if indent == 0 {
		// The first line that is not blank sets the indentation. Give up if that line starts with a tab, or if a blank line
		// before it has spaces, because YAML has special rules for both.
		if bytes.IndexByte(s.text[afterHeader:s.line], ' ') >= 0 || bytes.HasPrefix(s.rest(), []byte("\t")) {
			return false
		}
		indent = max(s.column(), parentColumn+1)
	}
	for s.column() >= indent {
		s.nextLine()
	}
	return true
}

// isPrintable reports whether YAML allows every character of a text, and its only line breaks are LF and CRLF.
func isPrintable(text []byte) bool {
	for i := 0; i < len(text); i++ {
		for i+8 < len(text) && allPlainASCII((*[8]byte)(text[i:])) {
			i += 8
		}
		c := text[i]
		if plainASCII[c] == 1 || c == '\r' && i+1 < len(text) && text[i+1] == '\n' {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if size == 1 || r < 0xa0 || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r == '\ufffe' || r == '\uffff' {
			return false
		}
		i += size - 1
	}
	return true
}

// allPlainASCII checks eight bytes at once. It has no branches, because every byte of the input goes through it.
func allPlainASCII(b *[8]byte) bool {
	return plainASCII[b[0]]&plainASCII[b[1]]&plainASCII[b[2]]&plainASCII[b[3]]&plainASCII[b[4]]&plainASCII[b[5]]&plainASCII[b[6]]&plainASCII[b[7]] == 1
}

// plainASCII is 1 for the printable ASCII characters, newline and tab, and 0 for every other byte.
var plainASCII = func() (is [256]uint8) {
	for c := range is {
		if ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			is[c] = 1
		}
	}
	return is
}()
