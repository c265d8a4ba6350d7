// Package yamlfilter cuts the fields that a trim.Shape drops out of YAML text, so that the YAML library does not parse them.
//
// It knows only the block style that oc prints, and it decodes no value. It gives up on a text that has anything else, such
// as an anchor, a tag, a flow collection, a comment after the first key or a mistake. The library then gets the whole text.
package yamlfilter

import (
	"bytes"
	"iter"
	"slices"

	"github.com/infranodes/oc-infra/internal/source/trim"
)

// Filter holds the outline of one text, and the cuts to make in it. Its zero value is ready, and it can be reused.
type Filter struct {
	text []byte
	// entries are in the order of the text. The first one holds the whole document.
	entries []entry
	cuts    []span
}

// entry is a key or a list item, with its value.
type entry struct {
	// line, key and colon are the offsets of a key's line, its text and its colon. end is that of the line after its value.
	line, key, colon, end int
	// next is the index of the first entry that is not inside this one.
	next  int
	holds collection
}

type collection uint8

const (
	mapping collection = iota + 1
	list
)

type span struct{ from, to int }

// Scan outlines a text, and returns its root. It reports whether it is sure that the text is one valid document without
// anchors. The text must not change until Result has been called.
func (f *Filter) Scan(text []byte) (root Value, sure bool) {
	s := scanner{text: text, entries: f.entries[:0]}
	sure = isPrintable(text) && s.document()
	f.text, f.entries, f.cuts = text, s.entries, f.cuts[:0]
	return Value{f, 0}, sure
}

// Result returns a copy of the text without what Trim has cut, and a function that gives the number that one of its lines
// has in the whole text.
func (f *Filter) Result() (text []byte, wholeLine func(int) int) {
	size := len(f.text)
	for _, cut := range f.cuts {
		size -= cut.to - cut.from
	}
	// A gap says how many lines are missing before a line of the result.
	type gap struct{ line, missing int }
	text, gaps := make([]byte, 0, size), make([]gap, 0, len(f.cuts))
	from, line := 0, 1
	for _, cut := range f.cuts {
		text, line = append(text, f.text[from:cut.from]...), line+countLines(f.text[from:cut.from])
		g := gap{line, countLines(f.text[cut.from:cut.to])}
		if f.text[cut.from-1] != '\n' {
			g.line++ // The key of the value that is cut stays on its line.
		}
		gaps, from = append(gaps, g), cut.to
	}
	return append(text, f.text[from:]...), func(line int) int {
		whole := line
		for _, g := range gaps {
			if g.line <= line {
				whole += g.missing
			}
		}
		return whole
	}
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// Value is a document, a list item or the value of a key.
type Value struct {
	filter *Filter
	index  int
}

func (v Value) entry() *entry { return &v.filter.entries[v.index] }

// children returns the entries directly inside the value, if it is that kind of collection.
func (v Value) children(of collection) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		entries := v.filter.entries
		for i := v.index + 1; entries[v.index].holds == of && i < entries[v.index].next; i = entries[i].next {
			if !yield(Value{v.filter, i}) {
				return
			}
		}
	}
}

// Items returns the items of a list, and nothing for another value.
func (v Value) Items() iter.Seq[Value] { return v.children(list) }

// Field returns the first value that a mapping has for a key.
func (v Value) Field(key string) (Value, bool) {
	for field := range v.children(mapping) {
		if string(field.key()) == key {
			return field, true
		}
	}
	return Value{}, false
}

func (v Value) key() []byte {
	key := v.filter.text[v.entry().key:v.entry().colon]
	if key[0] == '"' || key[0] == '\'' {
		return key[1 : len(key)-1]
	}
	return key
}

// Word returns the value of a field if that is a single word without quotes, such as a kind. Otherwise it returns "".
func (v Value) Word() string {
	word := bytes.Trim(v.filter.text[v.entry().colon+1:v.entry().end], " \r\n")
	if len(word) == 0 || v.entry().holds != 0 || indicators[word[0]] || bytes.ContainsAny(word, " \n") ||
		slices.Contains([]string{"~", "null", "Null", "NULL"}, string(word)) {
		return ""
	}
	return string(word)
}

// Trim cuts the fields that a shape drops. With keepKeys, it cuts only their values, which become null. Values must be
// trimmed in the order of the text.
func (v Value) Trim(shape *trim.Shape, keepKeys bool) {
	if shape == nil {
		return
	}
	for item := range v.Items() {
		item.Trim(shape, keepKeys)
	}
	for field := range v.children(mapping) {
		e, f := field.entry(), v.filter
		switch nested, keep := shape.Field(string(field.key())); {
		case keep:
			field.Trim(nested, keepKeys)
		// The first key always stays. It may share its line with a dash, and a mapping without keys would become null.
		case keepKeys || field.index == v.index+1:
			f.cuts = append(f.cuts, span{e.colon + 1, e.colon + 1 + len(bytes.TrimSuffix(f.text[e.colon+1:e.end], []byte("\n")))})
		default:
			f.cuts = append(f.cuts, span{e.line, e.end})
		}
	}
}
