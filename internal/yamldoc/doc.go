// Package yamldoc edits a YAML text that belongs to someone else.
//
// An edit rewrites only the lines that it must, and never changes the meaning
// of another path, whatever anchors, aliases and merge keys tie the two
// together. Every result is read back as Kubernetes would read it, and an edit
// that does not give exactly the wanted value fails and changes nothing.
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

// String returns the text, byte for byte as it was parsed until an edit
// changes something.
func (d *Doc) String() string { return d.text }

// Root returns the root node, for callers that need line numbers. It must not
// be modified.
func (d *Doc) Root() *yaml.Node { return d.root }

// Keys returns the keys of the mapping at path in order, merges resolved.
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

// Set writes anything that marshals to JSON at path, creating the parents that
// are missing or null. Keys and list items that stay keep their comments.
func (d *Doc) Set(path []string, value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		value = nil
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		return pathError("set", path, err)
	}
	current, found := d.Get(path...)
	if found && reflect.DeepEqual(current, value) {
		return nil
	}
	return pathError("set", path, d.replace(path, value, func(t *tree, old *yaml.Node) *yaml.Node {
		return t.update(old, current, value)
	}))
}

// Delete removes the key at path, if it is there, with the comments inside its
// value. Comments above the key stay: they may be about something else.
func (d *Doc) Delete(path ...string) error {
	if len(path) == 0 {
		return errors.New("cannot delete the whole document")
	}
	if _, found := d.Get(path...); !found {
		return nil
	}
	parent, name := path[:len(path)-1], path[len(path)-1]
	rest, _ := d.Get(parent...)
	delete(rest.(map[string]any), name)
	return pathError("delete", path, d.replace(parent, rest, func(t *tree, old *yaml.Node) *yaml.Node {
		mapping := t.writable(old)
		t.remove(mapping, name)
		return mapping
	}))
}

// replace swaps the node at path for the one that change returns, which must
// mean value.
func (d *Doc) replace(path []string, value any, change func(*tree, *yaml.Node) *yaml.Node) error {
	before, _ := d.Get()
	want, err := with(before, path, value)
	if err != nil {
		return err
	}
	t := newTree(d)
	root := t.relink(t.edit(t.root, path, change), map[string]*yaml.Node{})
	for _, reuse := range reuseModes {
		next, err := Parse(t.text(root, reuse))
		if err == nil && reflect.DeepEqual(any(next.value), want) {
			*d = *next
			return nil
		}
	}
	return errors.New("the text cannot be rewritten without changing other settings")
}

// with returns root with value at path.
func with(root any, path []string, value any) (any, error) {
	if len(path) == 0 {
		return value, nil
	}
	mapping, ok := root.(map[string]any)
	if root == nil {
		mapping = map[string]any{}
	} else if !ok {
		return nil, fmt.Errorf("the parent of %q is not a mapping", path[0])
	}
	child, err := with(mapping[path[0]], path[1:], value)
	mapping[path[0]] = child
	return mapping, err
}

func pathError(verb string, path []string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot %s %q: %w", verb, strings.Join(path, "."), err)
}
