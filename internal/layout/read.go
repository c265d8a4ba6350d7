// Package layout reads and validates an InfraLayout.
package layout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Read returns the one valid layout in a YAML or JSON file, with its apiVersion, kind and name filled in. Its error has
// a line for each problem, which starts with the file's name and the line in it.
func Read(r io.Reader, name string, checks ...Check) (*v1alpha1.InfraLayout, error) {
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	documents, err := parse(text)
	if err != nil {
		return nil, syntaxError(name, err)
	}
	if tooLarge, ok := errors.AsType[*yamldoc.ParseError](yamldoc.CheckAliases(documents...)); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, tooLarge.Line, tooLarge.Err)
	}
	d := &decoder{lines: map[string]int{}}
	layout := &v1alpha1.InfraLayout{}
	if root := d.pick(documents); root != nil {
		d.lines[""] = root.Line
		d.object(root, reflect.ValueOf(layout).Elem(), nil)
		d.locate(append(validateHeader(layout), validate(&layout.Spec, checks)...))
	} else if len(d.problems) == 0 {
		return nil, fmt.Errorf("%s:1: the file holds no layout; \"oc infra init\" prints one to start from", name)
	}
	if len(d.problems) > 0 {
		return nil, d.report(name)
	}
	layout.APIVersion, layout.Kind, layout.Name = v1alpha1.GroupVersion.String(), v1alpha1.Kind, v1alpha1.Name
	return layout, nil
}

// parse returns the documents that are not empty.
func parse(text []byte) ([]*yaml.Node, error) {
	if json.Valid(text) {
		text = jsonString.ReplaceAllFunc(text, requote)
	}
	var documents []*yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := stream.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, slices.DeleteFunc(document.Content, isNull)...)
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// requote rids a JSON string of the escapes that the YAML parser lacks: slashes and surrogate pairs.
func requote(quoted []byte) []byte {
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		return quoted
	}
	return strconv.AppendQuote(nil, text)
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

func syntaxError(name string, err error) error {
	m := yamlError.FindStringSubmatch(yamldoc.SafeMessage(err))
	if m[1] != "" {
		name += ":" + m[1]
	}
	if strings.Contains(m[2], "cannot start any token") {
		m[2] += "; indent with spaces, not tabs, and quote a value that starts with a symbol"
	}
	return fmt.Errorf("%s: not valid YAML or JSON: %s", name, m[2])
}

// pick returns the first layout among the documents and in their Lists, and reports everything else.
func (d *decoder) pick(documents []*yaml.Node) *yaml.Node {
	var first *yaml.Node
	for _, n := range unwrap(documents) {
		switch kind := child(n, "kind"); {
		case n.Kind == yaml.ScalarNode:
			// It is some other file, which may hold a token and nothing else.
			d.fail(n, nil, "a layout is a mapping with the field spec, not text")
		case n.Kind != yaml.MappingNode:
			d.fail(n, nil, "a layout is a mapping with the field spec, not %s", describe(n))
		case kind.Value != "" && phrase.Suggest(kind.Value, []string{v1alpha1.Kind}) == "":
			// Its fields are not worth listing, and may be secret.
			d.fail(kind, field.NewPath("kind"), "%q is not a layout; the file must hold one %s and nothing else", kind.Value, v1alpha1.Kind)
		case first != nil:
			d.fail(n, nil, "a second layout, after the one on line %d; a cluster has only one, so merge them", first.Line)
		default:
			first = n
		}
	}
	return first
}

func unwrap(documents []*yaml.Node) []*yaml.Node {
	var objects []*yaml.Node
	for _, n := range documents {
		kind, items := child(n, "kind").Value, child(n, "items")
		if (kind != "List" && kind != v1alpha1.Kind+"List") || items.Kind != yaml.SequenceNode {
			objects = append(objects, n)
			continue
		}
		for _, item := range items.Content {
			objects = append(objects, resolve(item))
		}
	}
	return objects
}

// child returns the value of a mapping's key, or an empty node.
func child(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return resolve(n.Content[i+1])
		}
	}
	return &yaml.Node{}
}

func validateHeader(layout *v1alpha1.InfraLayout) field.ErrorList {
	var errs field.ErrorList
	check := func(path *field.Path, got, want string) {
		if got != "" && got != want {
			errs = append(errs, field.Invalid(path, got, fmt.Sprintf("must be %q", want)))
		}
	}
	check(field.NewPath("apiVersion"), layout.APIVersion, v1alpha1.GroupVersion.String())
	check(field.NewPath("kind"), layout.Kind, v1alpha1.Kind)
	check(field.NewPath("metadata", "name"), layout.Name, v1alpha1.Name)
	return errs
}

// locate gives each error the line of its field, or of the nearest one above it that the file has. It drops those that
// may only follow from a field that could not be decoded.
func (d *decoder) locate(errs field.ErrorList) {
	undecoded := slices.Clone(d.problems)
	for _, err := range errs {
		if slices.ContainsFunc(undecoded, func(p problem) bool { return within(err.Field, p.path) || within(p.path, err.Field) }) {
			continue
		}
		path := err.Field
		for path != "" && d.lines[path] == 0 {
			path = path[:max(0, strings.LastIndexAny(path, ".["))]
		}
		d.problems = append(d.problems, problem{d.lines[path], err.Field, err.ErrorBody()})
	}
}

func within(path, parent string) bool {
	return path == parent || strings.HasPrefix(path, parent+".") || strings.HasPrefix(path, parent+"[")
}

func (d *decoder) report(name string) error {
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, p := range slices.Compact(d.problems) {
		errs = append(errs, fmt.Errorf("%s:%d: %s", name, p.line, strings.TrimPrefix(p.path+": "+p.text, ": ")))
	}
	return errors.Join(errs...)
}
