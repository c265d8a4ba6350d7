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

// Changes lists what a write changes, field by field. Patches cannot be compared directly, because they repeat whole lists and
// whole configuration files, whose other entries may change between the approval and the run.
type Changes struct {
	Set   map[string]any `json:"set,omitempty"`
	Unset []string       `json:"unset,omitempty"`
	// Add and Remove have the items that are added to and removed from each list.
	Add    map[string][]any `json:"add,omitempty"`
	Remove map[string][]any `json:"remove,omitempty"`
}

// recordAnnotations are the annotations in which oc-infra records its changes. They differ when a run is resumed.
var recordAnnotations = sets.New(
	childPath("metadata.annotations", v1alpha1.UndoAnnotation),
	childPath("metadata.annotations", v1alpha1.PoolAnnotation),
	childPath("metadata.annotations", v1alpha1.BindingAnnotation),
)

func changesOf(step plan.Step) Changes {
	c := Changes{Set: map[string]any{}, Add: map[string][]any{}, Remove: map[string][]any{}}
	isConfigMap := step.Object.GroupKind() == cluster.ConfigMaps.GroupKind()
	for key, value := range step.Body {
		if data, ok := value.(map[string]any); ok && isConfigMap && key == "data" {
			before, _ := step.Before[key].(map[string]any)
			for name, text := range data {
				c.addYAMLField(childPath(key, name), before[name], text)
			}
		} else {
			c.addField(key, step.Before[key], value)
		}
	}
	slices.Sort(c.Unset)
	return c
}

// addField adds the changes that a merge patch makes to the value at a path.
func (c *Changes) addField(path string, before, patch any) {
	if recordAnnotations.Has(path) {
		return
	}
	oldMap, _ := before.(map[string]any)
	oldList, _ := before.([]any)
	newMap, _ := patch.(map[string]any)
	newList, isList := patch.([]any)
	switch {
	case len(newMap) > 0:
		for key, value := range newMap {
			c.addField(childPath(path, key), oldMap[key], value)
		}
	case patch == nil && len(oldMap) > 0:
		for key, value := range oldMap {
			c.addField(childPath(path, key), value, nil)
		}
	case isList || patch == nil && len(oldList) > 0:
		if added := difference(newList, oldList); len(added) > 0 {
			c.Add[path] = added
		}
		if removed := difference(oldList, newList); len(removed) > 0 {
			c.Remove[path] = removed
		}
	case patch != nil:
		c.Set[path] = patch
	case before != nil:
		c.Unset = append(c.Unset, path)
	}
}

// addYAMLField is addField for a ConfigMap value. If the value is YAML, it adds the changes inside it.
func (c *Changes) addYAMLField(path string, before, after any) {
	oldText, _ := before.(string)
	newText, isText := after.(string)
	var oldDoc, newDoc map[string]any
	if isText && yaml.Unmarshal([]byte(oldText), &oldDoc) == nil && yaml.Unmarshal([]byte(newText), &newDoc) == nil {
		change := edit.Result{Before: emptyIfNil(oldDoc), After: emptyIfNil(newDoc)}
		if patch, err := change.Patch(); err == nil {
			for key, value := range patch {
				c.addField(childPath(path, key), oldDoc[key], value)
			}
			return
		}
	}
	c.addField(path, before, after)
}

// emptyIfNil is needed because a YAML text with no content is parsed as nil, from which no patch can be made.
func emptyIfNil(doc map[string]any) map[string]any {
	if doc == nil {
		return map[string]any{}
	}
	return doc
}

func childPath(path, key string) string {
	if strings.ContainsAny(key, "./[]") {
		return path + "[" + key + "]"
	}
	return path + "." + key
}

// difference returns the items of list that are not in other.
func difference(list, other []any) []any {
	return slices.DeleteFunc(slices.Clone(list), func(item any) bool {
		return slices.ContainsFunc(other, func(o any) bool { return toJSON(o) == toJSON(item) })
	})
}

// withoutOurAnnotations returns a copy without the changes to annotations under infranodes.dev/.
func (c Changes) withoutOurAnnotations() Changes {
	isOurs := func(path string) bool {
		return strings.HasPrefix(path, "metadata.annotations["+v1alpha1.GroupVersion.Group+"/")
	}
	c.Set = maps.Clone(c.Set)
	maps.DeleteFunc(c.Set, func(path string, _ any) bool { return isOurs(path) })
	c.Unset = slices.DeleteFunc(slices.Clone(c.Unset), isOurs)
	return c
}

// descriptions returns a phrase for each change. Equal changes have equal phrases, so the sets can be compared.
func (c Changes) descriptions() sets.Set[string] {
	all := sets.New[string]()
	for path, value := range c.Set {
		all.Insert(fmt.Sprintf("set %s to %s", path, toJSON(value)))
	}
	for _, path := range c.Unset {
		all.Insert("unset " + path)
	}
	for path, items := range c.Add {
		for _, item := range items {
			all.Insert(fmt.Sprintf("add %s to %s", toJSON(item), path))
		}
	}
	for path, items := range c.Remove {
		for _, item := range items {
			all.Insert(fmt.Sprintf("remove %s from %s", toJSON(item), path))
		}
	}
	return all
}

func toJSON(value any) string {
	data, _ := json.Marshal(value) // A value decoded from JSON always encodes.
	return string(data)
}
