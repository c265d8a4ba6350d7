package yamlfilter

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// These limits are below those of the YAML library, so that the library is the one to refuse a text.
const (
	maxDepth     = 100
	maxKeyLength = 1000
)

// scanner finds the keys and list items of a text. Each method that returns a bool reports whether it is sure that the YAML
// library accepts what it has passed over, and reads it in the same way.
type scanner struct {
	text    []byte
	entries []entry
	// The current line is text[line:end], without its line break. pos is in that line, and next starts the line after it.
	line, pos, end, next int
}

// column is -1 at the end of the text, which therefore ends every block.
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
		s.line, s.pos, s.end, s.next = s.next, s.next, len(s.text), len(s.text)
		if i := bytes.IndexByte(s.text[s.line:], '\n'); i >= 0 {
			s.end, s.next = s.line+i, s.line+i+1
			if i > 0 && s.text[s.end-1] == '\r' {
				s.end--
			}
		}
		if s.skipSpaces(); s.pos < s.end || s.line == len(s.text) {
			return
		}
	}
}

func (s *scanner) document() bool {
	for s.nextLine(); s.column() == 0 && s.text[s.pos] == '#'; {
		s.nextLine()
	}
	if s.column() == 0 && string(s.rest()) == "---" {
		s.nextLine()
	}
	s.entries = append(s.entries, entry{})
	sure := (s.atItem() || s.findColon() >= 0) && s.block(0, -1, 0)
	s.entries[0].next = len(s.entries)
	return sure && s.column() < 0
}

// block scans the value of an entry, where that value starts a line or follows a dash. parent is the entry's column.
func (s *scanner) block(owner, parent, depth int) bool {
	switch {
	case depth > maxDepth:
		return false
	case s.atItem():
		s.entries[owner].holds = list
		return s.list(depth)
	case s.findColon() >= 0:
		s.entries[owner].holds = mapping
		return s.mapping(depth)
	}
	return s.scalar(parent)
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
		if s.skipSpaces(); s.pos == s.end {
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
		s.entries = append(s.entries, entry{line: s.line, key: s.pos, colon: colon})
		s.pos = colon + 1
		sure := true
		if s.skipSpaces(); s.pos < s.end {
			sure = s.scalar(column)
		} else if s.nextLine(); s.column() > column || s.column() == column && s.atItem() {
			sure = s.block(field, column, depth+1)
		}
		if !sure {
			return false
		}
		s.entries[field].end, s.entries[field].next = s.line, len(s.entries)
	}
	return s.column() < column
}

// findColon returns the offset of the colon after the key at pos. It returns -1 if there is no key, or if the key's text is
// not simply its name.
func (s *scanner) findColon() int {
	rest, n := s.rest(), 0
	switch {
	case len(rest) == 0:
		return -1
	case rest[0] == '"' || rest[0] == '\'':
		if n = bytes.IndexByte(rest[1:], rest[0]) + 2; n == 1 || bytes.ContainsAny(rest[:n], "\\\t") {
			return -1
		}
	case !startsPlain(rest) || rest[0] == '<' || s.pos == s.line && (rest[0] == '-' || rest[0] == '.'):
		return -1 // This may be the merge key "<<", or a marker such as "---".
	default:
		if n = plainLength(rest); rest[n-1] == ' ' {
			return -1
		}
	}
	if n > maxKeyLength || n == len(rest) || rest[n] != ':' || n+1 < len(rest) && rest[n+1] != ' ' {
		return -1
	}
	return s.pos + n
}

var indicators = func() (is [256]bool) {
	for _, c := range []byte("-?:,[]{}#&*!|>'\"%@`\t") {
		is[c] = true
	}
	return is
}()

func startsPlain(text []byte) bool {
	return !indicators[text[0]] || text[0] == '-' && len(text) > 1 && text[1] != ' ' && text[1] != '\t'
}

// plainLength returns how much of a line comes before the colon of a key, a comment or a tab.
func plainLength(line []byte) int {
	for i, c := range line {
		if c > ':' {
			continue
		}
		if c == ':' && (i+1 == len(line) || line[i+1] == ' ') || c == '#' && (i == 0 || line[i-1] == ' ') || c == '\t' {
			return i
		}
	}
	return len(line)
}

// scalar scans a value that has no entries, and moves to the line after it.
func (s *scanner) scalar(parent int) bool {
	switch rest := s.rest(); {
	case string(rest) == "{}" || string(rest) == "[]":
		s.nextLine()
		return true
	case rest[0] == '"' || rest[0] == '\'':
		return s.quoted(parent)
	case rest[0] == '|' || rest[0] == '>':
		return s.blockScalar(parent)
	case !startsPlain(rest):
		return false
	}
	for plainLength(s.rest()) == len(s.rest()) {
		if s.nextLine(); s.column() <= parent {
			return true
		}
	}
	return false
}

func (s *scanner) quoted(parent int) bool {
	quote := s.text[s.pos]
	for s.pos++; s.column() > parent; s.nextLine() {
		for rest, i := s.rest(), 0; i < len(rest); i++ {
			switch c := rest[i]; {
			case c == '\\' && quote == '"':
				if i++; !isEscape(rest[i:]) {
					return false
				}
			case c != quote:
			case quote == '\'' && i+1 < len(rest) && rest[i+1] == quote:
				i++
			default:
				s.nextLine()
				return i+1 == len(rest)
			}
		}
	}
	return false
}

// isEscape reports whether a backslash may come before the rest of a line.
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

func (s *scanner) blockScalar(parent int) bool {
	header, indent := s.rest()[1:], 0
	if len(header) > 0 && '1' <= header[0] && header[0] <= '9' {
		header, indent = header[1:], parent+int(header[0]-'0')
	}
	if len(header) > 1 || len(header) == 1 && header[0] != '-' && header[0] != '+' {
		return false
	}
	below := s.next
	if s.nextLine(); indent == 0 {
		// The first line sets the indentation, unless it starts with a tab or a blank line before it is longer.
		if bytes.IndexByte(s.text[below:s.line], ' ') >= 0 || bytes.HasPrefix(s.rest(), []byte("\t")) {
			return false
		}
		indent = max(s.column(), parent+1)
	}
	for s.column() >= indent {
		s.nextLine()
	}
	return true
}

// isPrintable reports whether YAML allows every character of a text, and its only line breaks are LF and CRLF.
func isPrintable(text []byte) bool {
	for i := 0; i < len(text); i++ {
		for i+8 < len(text) && areOrdinary((*[8]byte)(text[i:])) {
			i += 8
		}
		c := text[i]
		if ordinary[c] == 1 || c == '\r' && i+1 < len(text) && text[i+1] == '\n' {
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

// areOrdinary has no branches, because every byte of the input goes through it.
func areOrdinary(b *[8]byte) bool {
	return ordinary[b[0]]&ordinary[b[1]]&ordinary[b[2]]&ordinary[b[3]]&ordinary[b[4]]&ordinary[b[5]]&ordinary[b[6]]&ordinary[b[7]] == 1
}

var ordinary = func() (is [256]uint8) {
	for c := range is {
		if ' ' <= c && c <= '~' || c == '\n' || c == '\t' {
			is[c] = 1
		}
	}
	return is
}()
