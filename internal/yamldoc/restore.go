package yamldoc

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseSource wraps a text from Source in a document, by indenting it by sourceIndent under the key sourceKey.
const (
	sourceKey    = "value"
	sourceIndent = 2
)

// Source returns the value at path as self-contained YAML text with its comments, for a later Restore. If the value is a
// block whose key has a comment on the same line, the text starts with "---" and that comment.
func (d *Doc) Source(path ...string) (string, bool) {
	want, found := d.Get(path...)
	n, shared := find(d.root, path)
	if !found || n == nil {
		return "", false
	}
	ed := newEditor(d)
	if shared {
		n = copyOrAlias(n)
	}
	n = ed.selfContained(n)
	for _, mode := range reuseModes {
		source := strings.Join(ed.sourceLines(n, mode), "\n") + "\n"
		if parsed, err := parseSource(source); err == nil && reflect.DeepEqual(parsed.value[sourceKey], want) {
			return source, true
		}
	}
	return renderInline(newNode(want)) + "\n", true
}

func (ed *editor) sourceLines(n *yaml.Node, mode reuseMode) []string {
	s := ed.span(n)
	if !isBlock(n) {
		return append([]string{cmp.Or(renderInline(n), "null") + s.lineComment}, limitIndent(s.below, 0)...)
	}
	var lines []string
	if s.lineComment != "" {
		lines = []string{"---" + s.lineComment}
	}
	return slices.Concat(lines, ed.blockLines(n, 0, mode), limitIndent(s.below, 0))
}

func parseSource(source string) (*Doc, error) {
	lines := splitLines(source)
	keyLine := sourceKey + ":"
	if len(lines) > 0 && startMarker.MatchString(lines[0]) {
		keyLine += strings.TrimPrefix(lines[0], "---")
		lines = lines[1:]
	}
	return Parse(keyLine + "\n" + strings.Join(addIndent(lines, sourceIndent), "\n") + "\n")
}

// Restore replaces the value at path, and the comments inside it, with a text that Source returned. Values that were
// aliases or merged in are restored as copies.
func (d *Doc) Restore(path []string, source string) error {
	if len(path) == 0 {
		return errors.New("cannot restore the whole document")
	}
	if current, found := d.Source(path...); found && current == source {
		return nil
	}
	saved, err := parseSource(source)
	if err != nil {
		return pathError("restore", path, err)
	}
	insert := func(ed *editor, old *yaml.Node) *yaml.Node { return ed.insertSource(old, newEditor(saved)) }
	return pathError("restore", path, d.replace(path, saved.value[sourceKey], insert))
}

// insertSource returns the node that replaces old: the value in saved, which is a parsed text from Source. The comments of
// that value are indented for the position of old.
func (ed *editor) insertSource(old *yaml.Node, saved *editor) *yaml.Node {
	n, _ := find(saved.root, []string{sourceKey})
	n = saved.selfContained(n)
	maps.Copy(ed.spans, saved.spans)
	savedSpan, targetSpan := saved.span(n), ed.span(old)
	n = ed.replaceNode(old, shallowCopy(n))
	targetSpan.lineComment = savedSpan.lineComment
	commentIndent := targetSpan.indent + cmp.Or(ed.childIndent(old, n), sourceIndent)
	targetSpan.below = addIndent(savedSpan.below, commentIndent-sourceIndent)
	return n
}
