package approval

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/plan"
)

// Changes is what a write does, by field. A patch says more than that: it repeats whole lists and whole configuration
// files, whose other entries are free to change between approval and run.
type Changes struct {
	Set   map[string]any `json:"set,omitempty"`
	Unset []string       `json:"unset,omitempty"`
	// Add and Remove have the entries that a list gains and loses.
	Add    map[string][]any `json:"add,omitempty"`
	Remove map[string][]any `json:"remove,omitempty"`
}

// bookkeeping has the fields that only describe the other changes, and so differ when a run is resumed.
var bookkeeping = sets.New(
	child("metadata.annotations", v1alpha1.UndoAnnotation),
	child("metadata.annotations", v1alpha1.PoolAnnotation),
	child("metadata.annotations", v1alpha1.BindingAnnotation),
)

func changesOf(step plan.Step) Changes {
	c := Changes{Set: map[string]any{}, Add: map[string][]any{}, Remove: map[string][]any{}}
	holdsFiles := step.Object.GroupKind() == cluster.ConfigMaps.GroupKind()
	for key, value := range step.Body {
		if files, ok := value.(map[string]any); ok && holdsFiles && key == "data" {
			before, _ := step.Before[key].(map[string]any)
			for name, text := range files {
				c.file(child(key, name), before[name], text)
			}
		} else {
			c.field(key, step.Before[key], value)
		}
	}
	slices.Sort(c.Unset)
	return c
}

// field notes what a merge patch does to a value.
func (c *Changes) field(path string, before, patch any) {
	if bookkeeping.Has(path) {
		return
	}
	oldMap, _ := before.(map[string]any)
	oldList, _ := before.([]any)
	newMap, _ := patch.(map[string]any)
	newList, isList := patch.([]any)
	switch {
	case len(newMap) > 0:
		for key, value := range newMap {
			c.field(child(path, key), oldMap[key], value)
		}
	case patch == nil && len(oldMap) > 0:
		for key, value := range oldMap {
			c.field(child(path, key), value, nil)
		}
	case isList || patch == nil && len(oldList) > 0:
		if added := lacking(newList, oldList); len(added) > 0 {
			c.Add[path] = added
		}
		if removed := lacking(oldList, newList); len(removed) > 0 {
			c.Remove[path] = removed
		}
	case patch != nil:
		c.Set[path] = patch
	case before != nil:
		c.Unset = append(c.Unset, path)
	}
}

// file is field for a text that may hold YAML.
func (c *Changes) file(path string, before, after any) {
	oldText, _ := before.(string)
	newText, isText := after.(string)
	var oldDoc, newDoc map[string]any
	if isText && yaml.Unmarshal([]byte(oldText), &oldDoc) == nil && yaml.Unmarshal([]byte(newText), &newDoc) == nil {
		if patch, err := (edit.Result{Before: orEmpty(oldDoc), After: orEmpty(newDoc)}).Patch(); err == nil {
			for key, value := range patch {
				c.field(child(path, key), oldDoc[key], value)
			}
			return
		}
	}
	c.field(path, before, after)
}

// orEmpty stands in for a file that is blank, or all comments.
func orEmpty(doc map[string]any) map[string]any {
	if doc == nil {
		return map[string]any{}
	}
	return doc
}

func child(path, key string) string {
	if strings.ContainsAny(key, "./[]") {
		return path + "[" + key + "]"
	}
	return path + "." + key
}

// lacking returns the items of list that other does not have.
func lacking(list, other []any) []any {
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool {
		return slices.ContainsFunc(other, func(o any) bool { return text(o) == text(item) })
	})
}

func (c Changes) withoutOurAnnotations() Changes {
	ours := func(path string) bool {
		return strings.HasPrefix(path, "metadata.annotations["+v1alpha1.GroupVersion.Group+"/")
	}
	c.Set, c.Unset = maps.Clone(c.Set), slices.DeleteFunc(slices.Clone(c.Unset), ours)
	maps.DeleteFunc(c.Set, func(path string, _ any) bool { return ours(path) })
	return c
}

// clauses returns each change in words. Equal changes have equal words.
func (c Changes) clauses() sets.Set[string] {
	clauses := sets.New[string]()
	for path, value := range c.Set {
		clauses.Insert(fmt.Sprintf("set %s to %s", path, text(value)))
	}
	for _, path := range c.Unset {
		clauses.Insert("unset " + path)
	}
	for path, items := range c.Add {
		for _, item := range items {
			clauses.Insert(fmt.Sprintf("add %s to %s", text(item), path))
		}
	}
	for path, items := range c.Remove {
		for _, item := range items {
			clauses.Insert(fmt.Sprintf("remove %s from %s", text(item), path))
		}
	}
	return clauses
}

func text(value any) string {
	data, _ := json.Marshal(value) // It came from JSON.
	return string(data)
}
