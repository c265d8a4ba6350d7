package yamldoc

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func mustParse(t fataler, text string) *Doc {
	t.Helper()
	d, err := Parse(text)
	must(t, err)
	return d
}

func split(path string) []string { return strings.Split(path, ".") }

func TestParseErrors(t *testing.T) {
	bomb := "l0: &l0 [hunter2, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i+1, i)
	}
	for name, tc := range map[string]struct{ text, want string }{
		"list":            {"# c\n- hunter2\n", "line 2: the top level is not a mapping"},
		"string":          {"hunter2", "line 1: the top level is not a mapping"},
		"second document": {"a: 1\n---\nb: hunter2\n", "line 2: a second YAML document"},
		"tab":             {"a:\n\tb: hunter2\n", "line 2: found character that cannot start"},
		"first line":      {"a: b: hunter2\nc: 1\n", "line 1: mapping values are not allowed"},
		"control byte":    {"a: 1\nb: \x01\nc: 1\n", "line 2: control characters"},
		"unknown anchor":  {"a: 1\nb: *hunter2\nc: 1\n", "line 2: an alias refers to an anchor that is not defined"},
		"cycle":           {"a: &a\n  b: *a\n", "line 2: an alias refers to a value that contains it"},
		"template":        {"a: 1\nb: {{ hunter2 }}\n", "line 2: a key is a mapping or a list"},
		"wrong tag":       {"a: 1\nb: !!int hunter2\nc: 1\n", "line 2: a key or value cannot be converted"},
		"null key":        {"a: 1\n~: hunter2\n", "line 2: a key or value cannot be converted"},
		"merged string":   {"a: 1\n<<: hunter2\n", "line 2: map merge requires map"},
		"alias bomb":      {bomb, "line 15: the aliases expand to too much data"},
		"deep":            {"a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "line 1: the values are nested too deeply"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse(tc.text)
			located, ok := errors.AsType[*ParseError](err)
			if !ok || !strings.HasPrefix(located.Error(), tc.want) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v, want %q and no value", err, tc.want)
			}
		})
	}
}

func TestKeysAndGet(t *testing.T) {
	d := mustParse(t, `
one: &one {p: 1, q: 1}
two: &two {q: 2, r: 2.5}
both: {z: yes, <<: [*one, *two], p: "yes", on: 0x10}
late: {q: 0, <<: *one}
alias: *two
none:
`)
	assertEqual(t, "top keys", []string{"one", "two", "both", "late", "alias", "none"}, d.Keys())
	assertEqual(t, "merged keys", []string{"z", "q", "r", "p", "true"}, d.Keys("both"))
	assertEqual(t, "aliased keys", []string{"q", "r"}, d.Keys("alias"))
	assertEqual(t, "keys of a missing path", []string(nil), d.Keys("none", "x"))
	for path, want := range map[string]any{
		"both":    map[string]any{"z": true, "p": "yes", "q": int64(1), "r": 2.5, "true": int64(16)},
		"late.q":  int64(1),
		"alias.r": 2.5,
		"none":    nil,
	} {
		got, found := d.Get(split(path)...)
		assertEqual(t, path, []any{want, true}, []any{got, found})
	}
	if _, found := d.Get("one", "p", "x"); found {
		t.Error("found a key under a number")
	}
	one, _ := d.Get("one")
	clear(one.(map[string]any))
	if _, found := d.Get("one", "p"); !found {
		t.Error("changing a result of Get changed the document")
	}
}

func TestSet(t *testing.T) {
	type m = map[string]any
	for _, tc := range []struct {
		name, text, path string
		value            any
		want             string
	}{
		{"empty", "", "a.b", 1, "a:\n  b: 1\n"},
		{"comments only", "# one\n\n# two", "a", 1, "# one\n\n# two\na: 1\n"},
		{"null", "null # none\n", "a", 1, "# none\na: 1\n"},
		{"empty mapping", "{}\n", "a.b", 1, "a:\n  b: 1\n"},
		{"flow root", "{a: 1, b: [x]}\n", "c", 1, "a: 1\nb: [x]\nc: 1\n"},
		{"flow value", "a: {b: 'x'} # c\n", "a.c", m{"d": ""}, "a: {b: 'x', c: {d: \"\"}} # c\n"},
		{"JSON", `{"z":1,"a":{}}`, "a.b", "x", `{"z":1,"a":{"b":"x"}}`},
		{"indented JSON", "{\n    \"z\": null\n}\n", "a", true, "{\n    \"z\": null,\n    \"a\": true\n}\n"},
		{"JSON with tabs and BOM", bom + "{\r\n\t\"z\": \"a&b<é\"\r\n}", "a", 1, bom + "{\r\n\t\"z\": \"a&b<é\",\r\n\t\"a\": 1\r\n}"},
		{"flow over several lines", "a: {b: 1, # one\n  c: 2} # two\n", "a.d", 3, "a: # one\n  b: 1\n  c: 2\n  d: 3\n  # two\n"},
		{"hash in a URL", "a: http://x/#y # c \r\n", "a", "z", "a: z # c \r\n"},
		{"hash in an anchored flow", "a: &x {b: '#'} # c\n", "a.b", "z", "a: &x {b: 'z'} # c\n"},
		{"BOM before a key", bom + "a:\n  b:   1\n", "a.c", 2, bom + "a:\n  b:   1\n  c: 2\n"},
		{"CRLF and BOM", bom + "# c\r\na: 1\r\n\r\nb: 2\r\n", "a", 3, bom + "# c\r\na: 3\r\n\r\nb: 2\r\n"},
		{"markers", "# c\n---\na: 1\n...\n---\n", "b", 2, "# c\n---\na: 1\nb: 2\n...\n---\n"},
		{"only a marker", "---\n", "a", 1, "---\na: 1\n"},
		{"no final newline", "a: 1", "b", 2, "a: 1\nb: 2"},
		{"block string at the end", "a:   1\nb: |\n  x", "c", 2, "a:   1\nb: \"x\"\nc: 2"},
		{"block string with a hash", "a:\n  b: |\n    # text\n\nc: 1\n", "a.d", 2, "a:\n  b: |\n    # text\n  d: 2\n\nc: 1\n"},
		{"indented root", "  a: 1\n", "b.c", 2, "  a: 1\n  b:\n    c: 2\n"},
		{"explicit key", "? a # c\n: 1\n", "b", 2, "# c\na: 1\nb: 2\n"},
		{"null parent", "a: # c\n  # b: 0\nz: 1\n", "a.b", 1, "a: # c\n  b: 1\n  # b: 0\nz: 1\n"},
		{"indentation", "a:\n    l:\n      - x\n", "b.l", []string{"z"}, "a:\n    l:\n      - x\nb:\n    l:\n      - z\n"},
		{"quotes and comment", "a: 'x # y'   # c\n", "a", "z", "a: 'z'   # c\n"},
		{"strings that look like more", "", "a", []string{"on", "1", "1:20", "~", "a\nb"}, "a:\n- \"on\"\n- \"1\"\n- \"1:20\"\n- \"~\"\n- \"a\\nb\"\n"},
		{"same value", "x: &x {k:   1}\na: *x\n", "a", m{"k": 1}, "x: &x {k:   1}\na: *x\n"},
		{"keys that stay", "a:\n  # why\n  k:  1 # one\n  l: 2\n", "a", m{"k": 1, "j": 3}, "a:\n  # why\n  k:  1 # one\n  j: 3\n"},
		{"items that stay", "a:\n- x\n# why\n- k: 1 # one\n", "a", []any{m{"k": 1}, m{"j": 2, "l": 3}}, "a:\n# why\n- k: 1 # one\n- j: 2\n  l: 3\n"},
		{"duplicate key", "a: 1\na: 2\n", "a", 3, "a: 1\na: 3\n"},
		{"through an alias", "x: &x\n  k: 1 # one\na: *x # same\n", "a.l", 2, "x: &x\n  k: 1 # one\na: # same\n  k: 1\n  l: 2\n"},
		{"under an anchor", "x: &x\n  k: 1 # one\na: *x\nb: *x\n", "x.k", 2, "x:\n  k: 2 # one\na: &x\n  k: 1\nb: *x\n"},
		{"unused anchor", "x: &x\n  k: 1\n", "x.k", 2, "x: &x\n  k: 2\n"},
		{"beside a merge", "x: &x {k: 1}\na:\n  <<: *x\n", "a.l", 2, "x: &x {k: 1}\na:\n  <<: *x\n  l: 2\n"},
		{"merged key", "x: &x {k: 1, l: 1}\na:\n  <<: *x # base\n", "a.l", 2, "x: &x {k: 1, l: 1}\na:\n  # base\n  k: 1\n  l: 2\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := mustParse(t, tc.text)
			assertEqual(t, "unedited text", tc.text, d.String())
			must(t, d.Set(split(tc.path), tc.value))
			assertEqual(t, "text", tc.want, d.String())
		})
	}
}

func TestDelete(t *testing.T) {
	for _, tc := range []struct{ name, text, path, want string }{
		{"missing", "a:   1", "a.b", "a:   1"},
		{"block", "a: 1\n\nb: # gone\n  # gone\n  c: 1\n\nd: 1\n", "b", "a: 1\n\nd: 1\n"},
		{"comment above stays", "a: 1\n# z: 1\nb: 1\nc: 1\n", "b", "a: 1\n# z: 1\nc: 1\n"},
		{"last key", "a:\n  b: 1\n", "a.b", "a: {}\n"},
		{"only key", "# c\n---\na: 1\n", "a", "# c\n---\n{}\n"},
		{"duplicates", "a: 1\nb: 1\na: 2\n", "a", "b: 1\n"},
		{"anchor", "g:\n  s: &s\n    k: 1\na: *s\nb: *s\n", "g", "a: &s\n  k: 1\nb: *s\n"},
		{"anchor used in a list", "g: &s x\na:\n- k: *s # c\n  l: 1\n", "g", "a:\n- k: &s x # c\n  l: 1\n"},
		{"anchor hiding another", "x: &s 1\ng: &s 2\na: *s\n", "g", "x: &s 1\na: &s 2\n"},
		{"override of a merge", "x: &x {k: 1, l: 1}\na:\n  <<: *x\n  k: 2\n", "a.k", "x: &x {k: 1, l: 1}\na:\n  l: 1\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d := mustParse(t, tc.text)
			must(t, d.Delete(split(tc.path)...))
			assertEqual(t, "text", tc.want, d.String())
		})
	}
}

func TestFailedEditChangesNothing(t *testing.T) {
	const text = "a: [1]\n"
	d := mustParse(t, text)
	for want, err := range map[string]error{
		`the parent of "b" is not a mapping`: d.Set(split("a.b"), 1),
		"unsupported type":                   d.Set(split("b"), func() {}),
		"delete the whole document":          d.Delete(),
		"restore the whole document":         d.Restore(nil, "{}"),
		`cannot restore "a": line`:           d.Restore(split("a"), "[oops"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	assertEqual(t, "text", text, d.String())
	assertEqual(t, "keys", []string{"a"}, d.Keys())
}

func TestSourceAndRestore(t *testing.T) {
	for _, tc := range []struct{ name, text, source, restored string }{
		{name: "scalar", text: "p:\n  # above\n  a: 'x'  # why\n", source: "'x'  # why\n"},
		{name: "flow", text: "p:\n  a: {k: 1} # why\n", source: "{k: 1} # why\n"},
		{name: "mapping", text: "p:\n  a: # key\n    # first\n    k: 1 # one\n\n    l: |\n      x\n    # last\n  b: 1\n",
			source: "--- # key\n# first\nk: 1 # one\n\nl: |\n  x\n# last\n"},
		{name: "list", text: "p:\n  a:\n  # first\n  - k: 1\n    # l: 2\n", source: "# first\n- k: 1\n  # l: 2\n"},
		{name: "null", text: "p:\n  a:\n", source: "null\n", restored: "p:\n  a: null\n"},
		{name: "shared", text: "x: &x\n  k: 1 # one\np:\n  a:\n    <<: *x\n    l: *x\n",
			source: "k: 1\nl:\n  k: 1\n", restored: "x: &x\n  k: 1 # one\np:\n  a:\n    k: 1\n    l:\n      k: 1\n"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			d, path := mustParse(t, tc.text), split("p.a")
			source, _ := d.Source(path...)
			assertEqual(t, "source", tc.source, source)
			value, _ := d.Get(path...)
			assertEqual(t, "meaning of the source", value, decodedValue(t, source))

			must(t, d.Set(path, map[string]any{"k": 1, "new": 2}))
			d = mustParse(t, d.String())
			must(t, d.Restore(path, source))
			if tc.restored == "" {
				tc.restored = tc.text
			}
			assertEqual(t, "restored text", tc.restored, d.String())
		})
	}
}

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{
		"", "a: 1", `{"a": {"b": [1]}}`, "--- {a: 1}\n...\n", "? a\n: - - 1\n", "a: \"x\u2028y\" # c\nb: 1\n",
		"a: &a # c\n  b: |+\n    x\n\nc:\n  <<: [*a]\n  d:\n  - *a\n",
	} {
		f.Add(seed, "a", "b", "value")
	}
	f.Fuzz(func(t *testing.T, text, first, second, value string) {
		d, err := Parse(text)
		if err != nil {
			return
		}
		want, _ := d.Get()
		source, found := d.Source(first)
		if d.Set([]string{first, second}, value) != nil {
			assertEqual(t, "text after a failed edit", text, d.String())
			return
		}
		if found {
			must(t, d.Restore([]string{first}, source))
		} else {
			must(t, d.Delete(first))
		}
		assertEqual(t, "meaning after the undo", want, any(decoded(t, d.String())))
	})
}
