// Package replay loads a must-gather, or plain manifests, into an empty API server.
package replay

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// An Object is any API object.
type Object = unstructured.Unstructured

// A key identifies an object across clusters, which a UID does not.
type key struct {
	schema.GroupKind
	namespace, name string
}

func (k key) String() string {
	return k.GroupKind.String() + " " + strings.TrimPrefix(k.namespace+"/"+k.name, "/")
}

func keyOf(o *Object) key {
	return key{o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName()}
}

func coreKey(kind, namespace, name string) key {
	return key{schema.GroupKind{Kind: kind}, namespace, name}
}

// Read returns the objects in the given files and directories. A later copy of an object replaces an earlier one.
func Read(paths ...string) ([]*Object, error) {
	var files []string
	for _, path := range paths {
		found, err := manifestFiles(path)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no manifests", path)
		}
		files = append(files, found...)
	}
	byFile := make([][]*Object, len(files))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() (err error) {
			if byFile[i], err = readFile(file); err != nil {
				return fmt.Errorf("reading %s: %w", file, err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return lastOfEach(slices.Concat(byFile...)), nil
}

// lastOfEach removes duplicates. It keeps the last copy of each object, at the position of the first.
func lastOfEach(all []*Object) []*Object {
	var objects []*Object
	position := map[key]int{}
	for _, o := range all {
		if i, seen := position[keyOf(o)]; seen {
			objects[i] = o
			continue
		}
		position[keyOf(o)] = len(objects)
		objects = append(objects, o)
	}
	return objects
}

func manifestFiles(root string) (files []string, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			if path != root && redundant(path) {
				return filepath.SkipDir
			}
		case path == root || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)):
			files = append(files, path)
		}
		return nil
	})
	return files, err
}

// redundant reports whether a must-gather's directory holds only logs, or second copies of pods.
func redundant(dir string) bool {
	beside := func(name string) bool {
		_, err := os.Stat(filepath.Join(filepath.Dir(dir), name))
		return err == nil
	}
	switch filepath.Base(dir) {
	case "namespaces", "cluster-scoped-resources":
		return false
	case "pods":
		return beside("core/pods.yaml")
	default:
		return beside("cluster-scoped-resources")
	}
}

func readFile(path string) ([]*Object, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var objects []*Object
	for decoder := yaml.NewYAMLOrJSONDecoder(file, 4096); ; {
		var document kruntime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		var value any
		if err := json.Unmarshal(document.Raw, &value); err != nil {
			return nil, err
		}
		objects = append(objects, flatten(value, &Object{})...)
	}
}

// flatten returns the API objects in a document, which may be a list. An item without a kind gets it from the list.
func flatten(value any, list *Object) []*Object {
	fields, ok := value.(map[string]any)
	if !ok {
		return nil
	}
	o := &Object{Object: fields}
	if o.GetKind() == "" {
		o.SetAPIVersion(list.GetAPIVersion())
		o.SetKind(strings.TrimSuffix(list.GetKind(), "List"))
	}
	if o.GetKind() != "" && o.GetName() != "" {
		unstructured.RemoveNestedField(fields, "metadata", "managedFields")
		return []*Object{o}
	}
	var objects []*Object
	items, _ := fields["items"].([]any)
	for _, item := range items {
		objects = append(objects, flatten(item, o)...)
	}
	return objects
}

// stringField returns a string field, or "" if there is none.
func stringField(o *Object, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}

// mapField returns a map field without copying it, or nil if there is none.
func mapField(fields map[string]any, path ...string) map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	result, _ := value.(map[string]any)
	return result
}

func newObject(apiVersion, kind, namespace, name string) *Object {
	o := &Object{}
	o.SetAPIVersion(apiVersion)
	o.SetKind(kind)
	o.SetNamespace(namespace)
	o.SetName(name)
	return o
}
