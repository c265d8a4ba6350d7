// Package yamlfilter cuts the fields that a trim.Shape drops out of YAML text, so that the YAML library does not parse them.
//
// It understands only the block style that oc prints, and it decodes no value. It gives up on a text that has anything else,
// such as an anchor, a tag, a flow collection, a comment after the first key or a syntax error. The caller then passes the
// whole text to the library.
package yamlfilter

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"strconv"

	"github.com/infranodes/oc-infra/internal/source/trim"
)

// Filter trims one text at a time: call Scan, then Value.Trim for each object, then Result. The zero value is ready to use, and
// a Filter can be reused.
type Filter struct {
	text []byte
	// entries are in the order of the text. The first entry is the whole document.
	entries []entry
	// result is text[:offset] without the parts that were cut. line is the number of the line at offset.
	result       []byte
	offset, line int
	lineMarks    []lineMark
	// anchors has the latest value of each field that may be shared.
	anchors map[sharedField]anchor
}

// entry is a key or a list item, with its value.
type entry struct {
	// These offsets in the text are set only for a key. end is the start of the line after the key's value.
	lineStart, keyStart, colon, end int
	// next is the index of the first entry that is not inside this one.
	next int
	kind valueKind
}

type valueKind uint8

const (
	scalar valueKind = iota
	mapping
	list
)

// lineMark says that the text at an offset in the result comes from this line of the original text.
type lineMark struct{ offset, line int }

// sharedField names a field two levels below an object, such as spec.tolerations.
type sharedField struct{ parent, key string }

// anchor is a value to which an alias can refer. Its text is result[from:to].
type anchor struct{ id, from, to int }

// anchorBase is the base in which an anchor's id is written. A high base keeps the name short.
const anchorBase = 36

// Scan finds the keys and list items of a text, and returns its root. ok is true only if the text is certainly one valid
// document without anchors. The text must not change until Result has been called.
func (f *Filter) Scan(text []byte) (root Value, ok bool) {
	s := scanner{text: text, entries: f.entries[:0]}
	ok = isPrintable(text) && s.document()
	*f = Filter{
		text:      text,
		entries:   s.entries,
		result:    f.result[:0],
		line:      1,
		lineMarks: append(f.lineMarks[:0], lineMark{offset: 0, line: 1}),
	}
	return Value{filter: f, index: 0}, ok
}

// Result returns a copy of the text without the parts that were cut. originalLine converts a line number in that copy to the
// line number in the original text.
func (f *Filter) Result() (text []byte, originalLine func(int) int) {
	f.keepUpTo(len(f.text))
	text = slices.Clone(f.result)
	marks := slices.Clone(f.lineMarks)
	return text, func(line int) int {
		start := 0
		for range line - 1 {
			start += bytes.IndexByte(text[start:], '\n') + 1
		}
		firstAfter := sort.Search(len(marks), func(i int) bool { return marks[i].offset > start })
		mark := marks[firstAfter-1]
		return mark.line + countLines(text[mark.offset:start])
	}
}

// keepUpTo copies the text up to an offset into the result.
func (f *Filter) keepUpTo(end int) {
	f.result = append(f.result, f.text[f.offset:end]...)
	f.advanceTo(end)
}

// cut leaves text[from:to] out of the result.
func (f *Filter) cut(from, to int) {
	f.keepUpTo(from)
	f.advanceTo(to)
	f.markLine()
}

func (f *Filter) advanceTo(offset int) {
	f.line += countLines(f.text[f.offset:offset])
	f.offset = offset
}

// markLine records the line of the original text at which the result continues.
func (f *Filter) markLine() {
	f.lineMarks = append(f.lineMarks, lineMark{offset: len(f.result), line: f.line})
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// Value is a document, a list item or the value of a key.
type Value struct {
	filter *Filter
	index  int
}

func (v Value) entry() *entry { return &v.filter.entries[v.index] }

// children returns the entries directly inside the value, or nothing if the value is of another kind.
func (v Value) children(kind valueKind) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		entries := v.filter.entries
		for i := v.index + 1; entries[v.index].kind == kind && i < entries[v.index].next; i = entries[i].next {
			if !yield(Value{filter: v.filter, index: i}) {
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
	key := v.filter.text[v.entry().keyStart:v.entry().colon]
	if key[0] == '"' || key[0] == '\'' {
		return key[1 : len(key)-1]
	}
	return key
}

// PlainScalar returns the value of a field if that is a single word without quotes, such as a kind. Otherwise it returns "".
func (v Value) PlainScalar() string {
	word := bytes.Trim(v.filter.text[v.entry().colon+1:v.entry().end], " \r\n")
	if len(word) == 0 || v.entry().kind != scalar || isIndicator[word[0]] || bytes.ContainsAny(word, " \n") ||
		slices.Contains([]string{"~", "null", "Null", "NULL"}, string(word)) {
		return ""
	}
	return string(word)
}

// Options say how a value is trimmed.
type Options struct {
	// KeepKeys cuts only the values of the dropped fields, which become null.
	KeepKeys bool
	// AliasRepeatsIn names top-level fields, such as a pod's spec, whose children are often equal in consecutive objects. A child
	// that repeats is replaced by a YAML alias, so that it is parsed only once. All the objects must have the same Shape.
	AliasRepeatsIn []string
}

// maxSharedText is the size of the largest text in which values are shared. This also bounds how far its aliases expand.
const maxSharedText = 512 << 10

// Trim cuts the fields that a shape drops. Values must be trimmed in the order of the text.
func (v Value) Trim(shape *trim.Shape, o Options) {
	if len(v.filter.text) > maxSharedText {
		o.AliasRepeatsIn = nil
	}
	v.trim(shape, o, "")
}

// trim cuts the fields that a shape drops. If the value belongs to one of the fields in Options.AliasRepeatsIn, sharedParent is the key
// of that field.
func (v Value) trim(shape *trim.Shape, o Options, sharedParent string) {
	if shape == nil {
		return
	}
	f := v.filter
	nestedOptions := Options{KeepKeys: o.KeepKeys}
	for item := range v.Items() {
		item.trim(shape, nestedOptions, "")
	}
	for field := range v.children(mapping) {
		e := field.entry()
		key := string(field.key())
		isFirstKey := field.index == v.index+1
		switch nested, keep := shape.Field(key); {
		case keep && sharedParent != "" && e.kind != scalar:
			f.share(sharedField{parent: sharedParent, key: key}, e, func() { field.trim(nested, nestedOptions, "") })
		case keep && slices.Contains(o.AliasRepeatsIn, key):
			field.trim(nested, nestedOptions, key)
		case keep:
			field.trim(nested, nestedOptions, "")
		case o.KeepKeys || isFirstKey:
			// Cut only the value. The first key is always kept, because it may be on the line of a list item's dash, and
			// because a mapping without keys would become null.
			f.cut(e.colon+1, len(bytes.TrimSuffix(f.text[:e.end], []byte("\n"))))
		default:
			f.cut(e.lineStart, e.end)
		}
	}
}

// share trims a field's value and gives it an anchor. If the trimmed text equals the previous value of the same field, share
// replaces it with an alias of that value.
func (f *Filter) share(field sharedField, e *entry, trimValue func()) {
	f.keepUpTo(e.colon + 1)
	afterColon := len(f.result)
	markCount := len(f.lineMarks)
	id := e.keyStart // The offset of the key is unique in the text.
	f.appendAnchorName(" &", id)
	valueStart := len(f.result)
	trimValue()
	f.keepUpTo(e.end)

	if previous, ok := f.anchors[field]; ok && bytes.Equal(f.result[previous.from:previous.to], f.result[valueStart:]) {
		f.result = f.result[:afterColon]
		f.appendAnchorName(" *", previous.id)
		f.result = append(f.result, '\n')
		f.lineMarks = f.lineMarks[:markCount]
		f.markLine()
		return
	}
	if f.anchors == nil {
		f.anchors = map[sharedField]anchor{}
	}
	f.anchors[field] = anchor{id: id, from: valueStart, to: len(f.result)}
}

func (f *Filter) appendAnchorName(prefix string, id int) {
	f.result = strconv.AppendInt(append(f.result, prefix...), int64(id), anchorBase)
}
