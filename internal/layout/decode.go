package layout

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// decoder fills the API types from YAML nodes, and collects every problem with its line. The strict decoders of Kubernetes
// cannot replace it: they stop at the first wrong type, and report no path for an invalid quantity.
type decoder struct {
	lines    map[string]int // by field path
	problems []problem
}

type problem struct {
	line       int
	path, text string
}

func (d *decoder) fail(n *yaml.Node, path *field.Path, format string, args ...any) {
	p := problem{line: n.Line, text: fmt.Sprintf(format, args...)}
	if path != nil {
		p.path = path.String()
	}
	d.problems = append(d.problems, p)
}

// decode stores a YAML node in v, whose field path is path.
func (d *decoder) decode(n *yaml.Node, v reflect.Value, path *field.Path) {
	if yamldoc.IsNull(n) {
		// An empty "nodes:" or "machineSets:" must fail validation. Left nil, it would make the pool create new machines.
		if n.Value == "" && v.Kind() == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		} else if n.Value == "" && v.Type() == reflect.TypeFor[*v1alpha1.Nodes]() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return
	}
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch target := v.Addr().Interface().(type) {
	case *resource.Quantity:
		d.decodeQuantity(n, target, path)
	case *intstr.IntOrString:
		switch {
		case n.ShortTag() == "!!int":
			d.decodeByKind(n, reflect.ValueOf(&target.IntVal).Elem(), path)
		case n.Kind == yaml.ScalarNode:
			*target = intstr.FromString(n.Value)
		default:
			d.fail(n, path, "must be a number or a word, not %s", describe(n))
		}
	case *metav1.Duration:
		var err error
		target.Duration, err = time.ParseDuration(n.Value)
		if err != nil {
			d.fail(n, path, "must be a duration in hours and minutes, such as 4h or 1h30m, not %s", describe(n))
		}
	case *metav1.Time:
		if target.UnmarshalQueryParameter(n.Value) != nil || n.Kind != yaml.ScalarNode {
			d.fail(n, path, "must be a time such as 2026-01-31T12:00:00Z, not %s", describe(n))
		}
	case *[]metav1.ManagedFieldsEntry: // The API server sets managedFields, so they are ignored.
	default:
		d.decodeByKind(n, v, path)
	}
}

func (d *decoder) decodeByKind(n *yaml.Node, v reflect.Value, path *field.Path) {
	switch v.Kind() {
	case reflect.Struct:
		d.decodeStruct(n, v, path)
	case reflect.Map:
		d.decodeMap(n, v, path)
	case reflect.Slice:
		d.decodeSlice(n, v, path)
	case reflect.String:
		d.decodeString(n, v, path)
	case reflect.Bool:
		if n.Kind != yaml.ScalarNode || n.Decode(v.Addr().Interface()) != nil {
			d.fail(n, path, "must be true or false, not %s%s", describe(n), quotesHint(n))
		}
	default: // Every other field of the API is an integer.
		if n.ShortTag() != "!!int" {
			d.fail(n, path, "must be a whole number, not %s%s", describe(n), quotesHint(n))
		} else if n.Decode(v.Addr().Interface()) != nil {
			d.fail(n, path, "%s is out of range", describe(n))
		}
	}
}

func (d *decoder) decodeStruct(n *yaml.Node, v reflect.Value, path *field.Path) {
	fields := yamldoc.StructFields(v.Type())
	known := slices.Sorted(maps.Keys(fields))
	for _, e := range d.entries(n, path) {
		name := e.key.Value
		if path == nil && name == "status" { // A layout that was read from a cluster has the operator's status.
			continue
		}
		if !slices.Contains(known, name) {
			suggestion, hint := unknownFieldHint(name, known)
			d.fail(e.key, path.Child(quoteIfNeeded(redact.MaskKey(name))), "unknown field; %s", hint)
			if suggestion == "" || yamldoc.Field(n, suggestion) != nil {
				continue
			}
			// Decoding the value as the suggested field finds the problems inside it, and avoids a "required" error.
			name = suggestion
		}
		d.lines[path.Child(name).String()] = e.key.Line
		d.decode(e.value, v.FieldByIndex(fields[name].Index), path.Child(name))
	}
}

func (d *decoder) decodeMap(n *yaml.Node, v reflect.Value, path *field.Path) {
	v.Set(reflect.MakeMap(v.Type()))
	for _, e := range d.entries(n, path) {
		item := reflect.New(v.Type().Elem()).Elem()
		itemPath := path.Key(quoteIfNeeded(e.key.Value))
		d.lines[itemPath.String()] = e.key.Line
		d.decode(e.value, item, itemPath)
		v.SetMapIndex(reflect.ValueOf(e.key.Value), item)
	}
}

func (d *decoder) decodeSlice(n *yaml.Node, v reflect.Value, path *field.Path) {
	if n.Kind != yaml.SequenceNode {
		d.fail(n, path, `must be a list, not %s; start each item with "- "`, describe(n))
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		d.lines[path.Index(i).String()] = item.Line
		if yamldoc.IsNull(yamldoc.Resolve(item)) {
			d.fail(item, path.Index(i), "the item is empty; fill it in or remove it")
			continue
		}
		d.decode(yamldoc.Resolve(item), v.Index(i), path.Index(i))
	}
}

func (d *decoder) decodeString(n *yaml.Node, v reflect.Value, path *field.Path) {
	switch tag := n.ShortTag(); {
	case n.Kind != yaml.ScalarNode:
		d.fail(n, path, "must be text, not %s", describe(n))
	case tag != "!!str" && tag != "!!timestamp":
		d.fail(n, path, "must be text; put it in quotes: %q", n.Value)
	case strings.ContainsRune(n.Value, utf8.RuneError):
		d.fail(n, path, "is not valid UTF-8; save the file in that encoding")
	default:
		v.SetString(n.Value)
	}
}

var (
	// plainQuantity excludes long exponents, which ParseQuantity can take minutes to parse.
	plainQuantity = regexp.MustCompile(`^[-+]?[0-9.]+(?:[A-Za-z]*|[eE]\+?\d{1,2})$`)
	// misspelledQuantity matches amounts such as "32 GB" and "32gi", for which a correction can be suggested.
	misspelledQuantity = regexp.MustCompile(`(?i)^([0-9.]+) *([mgt])i?b?$`)
)

func (d *decoder) decodeQuantity(n *yaml.Node, target *resource.Quantity, path *field.Path) {
	if plainQuantity.MatchString(n.Value) {
		if q, err := resource.ParseQuantity(n.Value); err == nil {
			*target = q
			return
		}
	}
	if m := misspelledQuantity.FindStringSubmatch(n.Value); m != nil {
		d.fail(n, path, "%q is not an amount; did you mean %s%si?", n.Value, m[1], strings.ToUpper(m[2]))
		return
	}
	d.fail(n, path, "must be an amount such as 32Gi, not %s", describe(n))
}

type entry struct{ key, value *yaml.Node }

// entries returns a mapping's own entries, followed by the entries that it merges in with "<<" and does not override.
func (d *decoder) entries(n *yaml.Node, path *field.Path) []entry {
	var entries []entry
	seenKeys := map[string]bool{}
	mappings := []*yaml.Node{n} // The loop appends each mapping that is merged in.
	for i := 0; i < len(mappings); i++ {
		for _, e := range d.ownEntries(mappings[i], path) {
			switch {
			case e.key.ShortTag() == "!!merge":
				// A mapping may merge itself, so each one is visited only once.
				mappings = lists.AppendUnique(mappings, lists.Map(yamldoc.MergeSources(e.value), yamldoc.Resolve)...)
			case !seenKeys[e.key.Value]:
				seenKeys[e.key.Value] = true
				entries = append(entries, e)
			}
		}
	}
	return entries
}

func (d *decoder) ownEntries(n *yaml.Node, path *field.Path) []entry {
	if n.Kind != yaml.MappingNode {
		d.fail(n, path, `must be a mapping ("key: value"), not %s`, describe(n))
		return nil
	}
	var entries []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := yamldoc.Resolve(pair[0])
		if key.Kind != yaml.ScalarNode {
			d.fail(key, path, "a key must be text, not %s; is this a template that was not filled in?", describe(key))
		} else if line, repeated := lines[key.Value]; repeated {
			d.fail(key, path.Child(quoteIfNeeded(key.Value)), "is already set on line %d; keep one", line)
		} else {
			entries = append(entries, entry{key: key, value: yamldoc.Resolve(pair[1])})
			lines[key.Value] = key.Line
		}
	}
	return entries
}

// describe names a value for an error message. It does not quote long text, because a file that was given by mistake may hold
// a credential.
func describe(n *yaml.Node) string {
	const maxQuotedLength = 40
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case len(n.Value) > maxQuotedLength:
		return "text"
	}
	return strconv.Quote(n.Value)
}

// quotesHint returns a hint if the value is a number or a boolean in quotes.
func quotesHint(n *yaml.Node) string {
	bare := yaml.Node{Kind: yaml.ScalarNode, Value: n.Value}
	if tag := bare.ShortTag(); n.Style != 0 && (tag == "!!int" || tag == "!!bool") {
		return "; remove the quotes"
	}
	return ""
}

// quoteIfNeeded quotes a key that is empty or has characters that need escaping.
func quoteIfNeeded(key string) string {
	if quoted := strconv.Quote(key); key == "" || quoted != `"`+key+`"` {
		return quoted
	}
	return key
}

// unknownFieldHint says how to fix an unknown field. If the name is a misspelling, it also returns the correct field.
func unknownFieldHint(name string, known []string) (suggestion, hint string) {
	if suggestion = phrase.Suggest(name, known); suggestion != "" {
		return suggestion, fmt.Sprintf("did you mean %q?", suggestion)
	}
	if parents := parentsOfField(name, reflect.TypeFor[v1alpha1.InfraLayoutSpec](), "spec"); len(parents) > 0 {
		return "", "it belongs under " + strings.Join(parents, " or ")
	}
	return "", "the fields here are " + strings.Join(known, ", ")
}

// parentsOfField returns the paths, from t down, of the objects that have a field of this name.
func parentsOfField(name string, t reflect.Type, path string) []string {
	var parents []string
	switch t.Kind() {
	case reflect.Pointer:
		return parentsOfField(name, t.Elem(), path)
	case reflect.Slice:
		return parentsOfField(name, t.Elem(), path+"[]")
	case reflect.Map:
		return parentsOfField(name, t.Elem(), path+".NAME")
	case reflect.Struct:
		fields := yamldoc.StructFields(t)
		if _, ok := fields[name]; ok {
			parents = append(parents, path)
		}
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			parents = append(parents, parentsOfField(name, fields[key].Type, path+"."+key)...)
		}
	}
	return parents
}
