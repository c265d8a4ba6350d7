// Package yamldoc has the YAML handling that oc-infra's readers share (input.go, field.go), and an editor that preserves a text's
// comments and formatting (Doc).
//
// An edit rewrites as few lines as possible. It never changes the value at another path, even if anchors, aliases or merge
// keys link the two. Each result is parsed again as Kubernetes would parse it, and an edit that does not produce exactly
// the requested value fails and changes nothing.
package yamldoc

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
)

// Doc is a YAML document whose root is a mapping.
type Doc struct {
	text  string
	root  *yaml.Node
	value map[string]any
}

// String returns the text. Until an edit changes a value, it is identical to the text that was parsed.
func (d *Doc) String() string { return d.text }

// Root returns the root node, for callers that need line numbers. It must not be modified.
func (d *Doc) Root() *yaml.Node { return d.root }

// Keys returns the keys of the mapping at path in order, including those that are merged in with "<<".
func (d *Doc) Keys(path ...string) []string {
	node, _ := find(d.root, path)
	var keys []string
	for _, e := range Entries(node) {
		if !e.Overridden {
			keys = append(keys, e.Name)
		}
	}
	return keys
}

// Get returns a copy of the value at path, typed as in unstructured objects.
func (d *Doc) Get(path ...string) (value any, found bool) {
	value, found, _ = unstructured.NestedFieldCopy(d.value, path...) // It fails only if a parent is not a mapping.
	return value, found
}

// Set writes a value that marshals to JSON at path, and creates parents that are missing or null. Keys and list items that
// remain keep their comments.
func (d *Doc) Set(path []string, value any) error {
	value, err := toJSONValue(value)
	if err != nil {
		return pathError("set", path, err)
	}
	current, found := d.Get(path...)
	if found && reflect.DeepEqual(current, value) {
		return nil
	}
	update := func(ed *editor, old *yaml.Node) *yaml.Node { return ed.update(old, current, value) }
	return pathError("set", path, d.replace(path, value, update))
}

// toJSONValue converts a Go value to the types of unstructured objects.
func toJSONValue(value any) (any, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var converted any
	err = json.Unmarshal(data, &converted)
	return converted, err
}

// Delete removes the key at path, if it exists, and the comments inside its value. It keeps the comments above the key,
// because they may be about something else.
func (d *Doc) Delete(path ...string) error {
	if len(path) == 0 {
		return errors.New("cannot delete the whole document")
	}
	if _, found := d.Get(path...); !found {
		return nil
	}
	parent, name := path[:len(path)-1], path[len(path)-1]
	remaining, _ := d.Get(parent...)
	delete(remaining.(map[string]any), name)
	removeKey := func(ed *editor, old *yaml.Node) *yaml.Node {
		mapping := ed.writable(old)
		ed.remove(mapping, name)
		return mapping
	}
	return pathError("delete", path, d.replace(parent, remaining, removeKey))
}

// replace replaces the node at path with the result of change. value is the value that the new node must have. The Doc is
// updated only if the new text parses to the old content with value at path.
func (d *Doc) replace(path []string, value any, change func(*editor, *yaml.Node) *yaml.Node) error {
	before, _ := d.Get()
	want, err := withValue(before, path, value)
	if err != nil {
		return err
	}
	ed := newEditor(d)
	root := ed.edit(ed.root, path, change)
	root = ed.repairAliases(root, map[string]*yaml.Node{})
	for _, mode := range reuseModes {
		next, err := Parse(ed.render(root, mode))
		if err == nil && reflect.DeepEqual(any(next.value), want) {
			*d = *next
			return nil
		}
	}
	return errors.New("the text cannot be rewritten without changing other settings")
}

// withValue sets value at path in root, and returns root.
func withValue(root any, path []string, value any) (any, error) {
	if len(path) == 0 {
		return value, nil
	}
	mapping, ok := root.(map[string]any)
	if root == nil {
		mapping = map[string]any{}
	} else if !ok {
		return nil, fmt.Errorf("the parent of %q is not a mapping", path[0])
	}
	child, err := withValue(mapping[path[0]], path[1:], value)
	mapping[path[0]] = child
	return mapping, err
}

func pathError(verb string, path []string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %q: %w", verb, strings.Join(path, "."), err)
}
