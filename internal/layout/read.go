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
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Read parses and validates a YAML or JSON file that holds one layout, and fills in its apiVersion, kind and name. The
// error has one line for each problem, which starts with FILE:LINE.
func Read(r io.Reader, name string, checks ...ExtraValidation) (*v1alpha1.InfraLayout, error) {
	text, err := io.ReadAll(yamldoc.NewTextReader(r))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// JSON is parsed as YAML, so that its problems have line numbers too.
	if json.Valid(text) {
		text = jsonString.ReplaceAllFunc(text, requote)
	}
	documents, err := yamldoc.Documents(bytes.NewReader(text))
	if parseErr, ok := errors.AsType[*yamldoc.ParseError](err); ok {
		return nil, syntaxError(name, parseErr)
	}
	documents = slices.DeleteFunc(documents, yamldoc.IsNull)
	if tooLarge, ok := errors.AsType[*yamldoc.ParseError](yamldoc.CheckAliases(documents...)); ok {
		return nil, fmt.Errorf("%s:%d: %w", name, tooLarge.Line, tooLarge.Err)
	}
	d := &decoder{lines: map[string]int{}}
	layout := &v1alpha1.InfraLayout{}
	if root := d.findLayout(documents); root != nil {
		d.lines[""] = root.Line
		d.decodeStruct(root, reflect.ValueOf(layout).Elem(), nil)
		d.addValidationErrors(append(validateHeader(layout), validate(&layout.Spec, checks)...))
	} else if len(d.problems) == 0 {
		return nil, fmt.Errorf("%s:1: the file holds no layout; \"oc infra init\" prints one to start from", name)
	}
	if len(d.problems) > 0 {
		return nil, d.joinProblems(name)
	}
	layout.APIVersion, layout.Kind, layout.Name = v1alpha1.GroupVersion.String(), v1alpha1.Kind, v1alpha1.Name
	return layout, nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// requote rewrites a JSON string without the escapes that the YAML parser rejects: "\/" and surrogate pairs.
func requote(quoted []byte) []byte {
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		return quoted
	}
	return strconv.AppendQuote(nil, text)
}

func syntaxError(name string, err *yamldoc.ParseError) error {
	if err.Line > 0 {
		name += ":" + strconv.Itoa(err.Line)
	}
	reason := err.Err.Error()
	// The YAML library has no error types, so only its wording identifies this common mistake.
	if strings.Contains(reason, "cannot start any token") {
		reason += "; indent with spaces, not tabs, and quote a value that starts with a symbol"
	}
	return fmt.Errorf("%s: not valid YAML or JSON: %s", name, reason)
}

// findLayout returns the first layout in the documents, including those in Lists. It reports any other content as a problem.
func (d *decoder) findLayout(documents []*yaml.Node) *yaml.Node {
	var first *yaml.Node
	for _, n := range expandLists(documents) {
		switch kind := yamldoc.FieldText(n, "kind"); {
		case n.Kind == yaml.ScalarNode:
			// The text is not quoted, because the user may have given a file that holds a token.
			d.fail(n, nil, "a layout is a mapping with the field spec, not text")
		case n.Kind != yaml.MappingNode:
			d.fail(n, nil, "a layout is a mapping with the field spec, not %s", describe(n))
		case kind != "" && phrase.Suggest(kind, []string{v1alpha1.Kind}) == "": // validateHeader reports a misspelled kind.
			// The object's fields are not reported, because they may be secret.
			d.fail(yamldoc.Field(n, "kind"), field.NewPath("kind"),
				"%q is not a layout; the file must hold one %s and nothing else", kind, v1alpha1.Kind)
		case first != nil:
			d.fail(n, nil, "a second layout, after the one on line %d; a cluster has only one, so merge them", first.Line)
		default:
			first = n
		}
	}
	return first
}

// expandLists returns the documents, with the items of each List or InfraLayoutList in place of that list.
func expandLists(documents []*yaml.Node) []*yaml.Node {
	var objects []*yaml.Node
	for _, n := range documents {
		kind, items := yamldoc.FieldText(n, "kind"), yamldoc.Field(n, "items")
		if (kind != "List" && kind != v1alpha1.Kind+"List") || items == nil || items.Kind != yaml.SequenceNode {
			objects = append(objects, n)
			continue
		}
		for _, item := range items.Content {
			objects = append(objects, yamldoc.Resolve(item))
		}
	}
	return objects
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

// addValidationErrors adds each error with the line of its field, or of the nearest parent that is in the file. It skips
// errors about fields that could not be decoded, because those have been reported already.
func (d *decoder) addValidationErrors(errs field.ErrorList) {
	undecoded := slices.Clone(d.problems)
	for _, err := range errs {
		if slices.ContainsFunc(undecoded, func(p problem) bool { return pathsOverlap(err.Field, p.path) }) {
			continue
		}
		path := err.Field
		for path != "" && d.lines[path] == 0 {
			path = path[:max(0, strings.LastIndexAny(path, ".["))]
		}
		d.problems = append(d.problems, problem{line: d.lines[path], path: err.Field, text: err.ErrorBody()})
	}
}

// pathsOverlap reports whether two field paths are equal, or one is inside the other.
func pathsOverlap(a, b string) bool {
	inside := func(path, parent string) bool {
		return strings.HasPrefix(path, parent+".") || strings.HasPrefix(path, parent+"[")
	}
	return a == b || inside(a, b) || inside(b, a)
}

func (d *decoder) joinProblems(name string) error {
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, p := range slices.Compact(d.problems) {
		errs = append(errs, fmt.Errorf("%s:%d: %s", name, p.line, strings.TrimPrefix(p.path+": "+p.text, ": ")))
	}
	return errors.Join(errs...)
}
