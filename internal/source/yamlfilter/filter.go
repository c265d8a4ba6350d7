// Package yamlfilter cuts the fields that a trim.Shape drops out of YAML text, so that the YAML library does not parse them.
//
// It knows only the block style that oc prints, and it decodes no value. It gives up on a text that has anything else, such
// as an anchor, a tag, a flow collection, a comment after the first key or a mistake. The library then gets the whole text.
package yamlfilter

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"strconv"

	"github.com/infranodes/oc-infra/internal/source/trim"
)

// Filter holds the outline of one text, and what is left of it. Its zero value is ready, and it can be reused.
type Filter struct {
	text []byte
	// entries are in the order of the text. The first one holds the whole document.
	entries []entry
	// result is what is left of text[:done], and line is the number of the line at done.
	result     []byte
	done, line int
	marks      []mark
	anchors    map[[2]string]anchor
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

// mark says on which line of the text the result continues at an offset.
type mark struct{ offset, line int }

// anchor is a value in the result to which an alias can refer.
type anchor struct{ name, from, to int }

// Scan outlines a text, and returns its root. It reports whether it is sure that the text is one valid document without
// anchors. The text must not change until Result has been called.
func (f *Filter) Scan(text []byte) (root Value, sure bool) {
	s := scanner{text: text, entries: f.entries[:0]}
	sure = isPrintable(text) && s.document()
	*f = Filter{text: text, entries: s.entries, result: f.result[:0], line: 1, marks: append(f.marks[:0], mark{0, 1})}
	return Value{f, 0}, sure
}

// Result returns a copy of the text without what has been cut, and a function that gives the number that one of its lines
// has in the whole text.
func (f *Filter) Result() (text []byte, wholeLine func(int) int) {
	f.keep(len(f.text))
	text, marks := slices.Clone(f.result), slices.Clone(f.marks)
	return text, func(line int) int {
		start := 0
		for range line - 1 {
			start += bytes.IndexByte(text[start:], '\n') + 1
		}
		m := marks[sort.Search(len(marks), func(i int) bool { return marks[i].offset > start })-1]
		return m.line + countLines(text[m.offset:start])
	}
}

// keep copies the text up to an offset into the result.
func (f *Filter) keep(to int) {
	f.result = append(f.result, f.text[f.done:to]...)
	f.line, f.done = f.line+countLines(f.text[f.done:to]), to
}

func (f *Filter) cut(from, to int) {
	f.keep(from)
	f.line, f.done = f.line+countLines(f.text[from:to]), to
	f.marks = append(f.marks, mark{len(f.result), f.line})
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

// Options say how a value is trimmed.
type Options struct {
	// KeepKeys cuts only the values of the dropped fields, which become null.
	KeepKeys bool
	// Share names fields, such as a pod's spec, whose own fields are often the same in consecutive objects. A repeated one
	// becomes an alias of the first. The objects must have the same shape.
	Share []string
}

// maxSharedText bounds a text in which values are shared, and so the size to which its aliases expand.
const maxSharedText = 512 << 10

// Trim cuts the fields that a shape drops. Values must be trimmed in the order of the text.
func (v Value) Trim(shape *trim.Shape, o Options) {
	if len(v.filter.text) > maxSharedText {
		o.Share = nil
	}
	v.trim(shape, o, "")
}

// trim shares the value's fields if section, which is the value's key, is set.
func (v Value) trim(shape *trim.Shape, o Options, section string) {
	if shape == nil {
		return
	}
	f, below := v.filter, Options{KeepKeys: o.KeepKeys}
	for item := range v.Items() {
		item.trim(shape, below, "")
	}
	for field := range v.children(mapping) {
		e, key := field.entry(), string(field.key())
		switch nested, keep := shape.Field(key); {
		case keep && section != "" && e.holds != 0:
			f.share([2]string{section, key}, e, func() { field.trim(nested, below, "") })
		case keep && slices.Contains(o.Share, key):
			field.trim(nested, below, key)
		case keep:
			field.trim(nested, below, "")
		// The first key always stays. It may share its line with a dash, and a mapping without keys would become null.
		case o.KeepKeys || field.index == v.index+1:
			f.cut(e.colon+1, len(bytes.TrimSuffix(f.text[:e.end], []byte("\n"))))
		default:
			f.cut(e.line, e.end)
		}
	}
}

// share gives a field's value an anchor. If the trimmed text is that of the last value at this path, it writes an alias instead.
func (f *Filter) share(path [2]string, e *entry, trimValue func()) {
	f.keep(e.colon + 1)
	start, marks := len(f.result), len(f.marks)
	f.result = strconv.AppendInt(append(f.result, " &"...), int64(e.key), 36)
	from := len(f.result)
	trimValue()
	f.keep(e.end)
	if last, ok := f.anchors[path]; ok && bytes.Equal(f.result[last.from:last.to], f.result[from:]) {
		f.result = append(strconv.AppendInt(append(f.result[:start], " *"...), int64(last.name), 36), '\n')
		f.marks = append(f.marks[:marks], mark{len(f.result), f.line})
		return
	}
	if f.anchors == nil {
		f.anchors = map[[2]string]anchor{}
	}
	f.anchors[path] = anchor{e.key, from, len(f.result)}
}
