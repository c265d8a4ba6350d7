package yamldoc

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	k8syaml "sigs.k8s.io/yaml"
)

var names = []string{"a", "b", "c", "d"}

// generator writes random documents with anchors, merges and numbered comments.
type generator struct {
	*rapid.T
	strings.Builder
	comments int
	anchors  map[string]bool // whether each names a mapping
}

func (a *generator) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(a.T, "chance") == n }

func (a *generator) comment(before, after string) string {
	if !a.oneIn(4) {
		return ""
	}
	a.comments++
	return fmt.Sprintf("%s# note-%d.%s", before, a.comments, after)
}

func (a *generator) alias(onlyMappings bool) string {
	name := rapid.SampledFrom([]string{"x", "y", "z"}).Draw(a.T, "alias")
	if mapping, ok := a.anchors[name]; ok && (mapping || !onlyMappings) {
		return "*" + name
	}
	return ""
}

func (a *generator) mapping(indent, depth int) {
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(append(names, "<<")), 1, 4, rapid.ID).Draw(a.T, "keys") {
		if a.oneIn(6) {
			a.WriteString("\n")
		}
		a.WriteString(a.comment(spaces(rapid.SampledFrom([]int{indent, 0, indent + 1}).Draw(a.T, "column")), "\n") + spaces(indent) + name + ":")
		switch first, second := a.alias(true), a.alias(true); {
		case name != "<<":
			a.value(indent, depth, true)
		case first == "":
			a.WriteString(a.comment(" ", "") + "\n")
			a.mapping(indent+2, depth+1)
		case second == "":
			a.WriteString(" " + first + a.comment(" ", "") + "\n")
		default:
			a.WriteString(" [" + first + ", " + second + "]" + a.comment(" ", "") + "\n")
		}
	}
}

func (a *generator) value(indent, depth int, keyed bool) {
	if alias := a.alias(false); alias != "" && a.oneIn(2) {
		a.WriteString(" " + alias + a.comment(" ", "") + "\n")
		return
	}
	form := rapid.IntRange(min(depth/3, 1)*3, 4).Draw(a.T, "form")
	if a.oneIn(2) {
		anchor := rapid.SampledFrom([]string{"x", "y", "z"}).Draw(a.T, "anchor")
		a.WriteString(" &" + anchor)
		delete(a.anchors, anchor)
		defer func() {
			if _, redefined := a.anchors[anchor]; !redefined {
				a.anchors[anchor] = form < 2
			}
		}()
	}
	switch form {
	case 0, 1:
		a.WriteString(a.comment(" ", "") + "\n")
		a.mapping(indent+2+2*form, depth+1)
	case 2:
		a.WriteString(a.comment(" ", "") + "\n")
		if !keyed || a.oneIn(2) {
			indent += 2
		}
		for range rapid.IntRange(1, 3).Draw(a.T, "items") {
			a.WriteString(a.comment(spaces(indent), "\n") + spaces(indent) + "-")
			if a.oneIn(3) {
				a.WriteString(" e: 1" + a.comment(" ", "") + "\n")
				a.mapping(indent+2, depth+1)
			} else {
				a.value(indent, depth+1, false)
			}
		}
	default:
		leaf := rapid.SampledFrom([]string{
			" 1", " yes", " 'x'", ` ""`, "", " {}", " []", " {a: 1, b: {c: }}", " [1, x]",
			" |%s\n%s      text\n", " |+%s\n%s      text\n\n", " {a: 1,%s\n%s  b: 2}\n",
		}).Draw(a.T, "leaf")
		if strings.Contains(leaf, "%") {
			fmt.Fprintf(a, leaf, a.comment(" ", ""), spaces(indent))
		} else {
			a.WriteString(leaf + a.comment(" ", "") + "\n")
		}
	}
}

var note = regexp.MustCompile(`# note-\d+\.`)

func notes(text string) []string { return slices.Sorted(slices.Values(note.FindAllString(text, -1))) }

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

// decodedValue reads a text without the package's help.
func decodedValue(t fataler, text string) (value any) {
	t.Helper()
	data, err := k8syaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func decoded(t fataler, text string) map[string]any {
	t.Helper()
	if value := decodedValue(t, text); value != nil {
		return value.(map[string]any)
	}
	return map[string]any{}
}

func assertEqual(t fataler, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t fataler, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func isStrict(text string) bool {
	_, err := k8syaml.YAMLToJSONStrict([]byte(text))
	return err == nil
}

func TestEditChangesOnePathAndRestoreUndoesIt(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	values := rapid.SampledFrom([]any{
		"on", int64(1), nil, "two\nlines", []any{}, []any{int64(1), map[string]any{"e": int64(1)}, "x"},
		map[string]any{}, map[string]any{"a": int64(1), "<<": ""}, map[string]any{"b": map[string]any{"c": true}},
	})
	rapid.Check(t, func(t *rapid.T) {
		a := &generator{T: t, anchors: map[string]bool{}}
		a.mapping(0, 0)
		before := a.String()
		t.Logf("before:\n%s", before)
		for range 6 {
			d, err := Parse(before)
			must(t, err)
			want := decoded(t, before)
			var path []string
			for len(d.Keys(path...)) > 0 && (path == nil || a.oneIn(2)) {
				path = append(path, rapid.SampledFrom(d.Keys(path...)).Draw(t, "key"))
			}
			old, _ := d.Get(path...)
			if _, mapping := old.(map[string]any); path == nil || mapping && a.oneIn(3) {
				path = append(path, "new")
			}
			source, found := d.Source(path...)

			if a.oneIn(3) {
				must(t, d.Delete(path...))
				unstructured.RemoveNestedField(want, path...)
			} else {
				value := values.Draw(t, "value")
				must(t, d.Set(path, value))
				must(t, unstructured.SetNestedField(want, value, path...))
			}
			t.Logf("source of %v:\n%s\nedited:\n%s", path, source, d)
			assertEqual(t, "meaning after the edit", want, decoded(t, d.String()))
			if isStrict(before) && !isStrict(d.String()) {
				t.Fatalf("the edit made a key that a strict decoder refuses")
			}

			if found {
				must(t, d.Restore(path, source))
			} else {
				must(t, d.Delete(path...))
			}
			t.Logf("restored:\n%s", d)
			assertEqual(t, "meaning after the undo", decoded(t, before), decoded(t, d.String()))
			assertEqual(t, "comments after the undo", notes(before), notes(d.String()))
		}
	})
}
