// Package diff shows the steps of a plan as unified diffs, without the fields that may hold credentials.
package diff

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
)

// contextLines is small because the fields around a change may be confidential.
const contextLines = 2

// Unified is the lines of one unified diff. The first two are the "---" and "+++" headers.
type Unified []string

// OfSteps returns a diff of the object of each step that is not an eviction. Each key of a ConfigMap gets a diff of its own.
func OfSteps(steps []plan.Step) (all []Unified, err error) {
	for _, step := range steps {
		if step.Action == plan.Evict {
			continue
		}
		if all, err = appendDiffs(all, step); err != nil {
			return nil, fmt.Errorf("%s: %w", step.Object, err)
		}
	}
	return all, nil
}

func appendDiffs(all []Unified, step plan.Step) ([]Unified, error) {
	from, to := redact.MaskObject(step.Before), redact.MaskObject(step.After)
	// Any field of another operator's custom resource may hold a credential, so only its changed fields are shown.
	if !slices.ContainsFunc(cluster.CoreKinds(), func(k cluster.Kind) bool { return k.GroupKind() == step.Object.GroupKind() }) {
		dropUnchanged(from, to)
	}
	before, err := diffTexts(step.Object, from, to)
	if err != nil {
		return nil, err
	}
	after, err := diffTexts(step.Object, to, from)
	if err != nil {
		return nil, err
	}
	for _, name := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		oldText, newText := before[name], after[name]
		edits := udiff.Lines(oldText, newText)
		unified, err := udiff.ToUnified(diffLabel(name, oldText), diffLabel(name, newText), oldText, edits, contextLines)
		if err != nil {
			return nil, err
		}
		if unified != "" {
			all = append(all, strings.Split(strings.TrimSuffix(unified, "\n"), "\n"))
		}
	}
	return all, nil
}

// dropUnchanged removes the fields that are equal on both sides. A changed list or nodeSelector is kept whole.
func dropUnchanged(before, after any) {
	from, _ := before.(map[string]any)
	to, _ := after.(map[string]any)
	for key, value := range from {
		if key == "metadata" {
			continue
		}
		if other, ok := to[key]; ok && reflect.DeepEqual(value, other) {
			delete(from, key)
			delete(to, key)
		} else if key != "nodeSelector" {
			dropUnchanged(value, other)
		}
	}
}

// diffLabel returns the file name in the header of one side of a diff. As in Git, a side that does not exist is /dev/null.
func diffLabel(name, text string) string {
	if text == "" {
		return "/dev/null"
	}
	return strings.ReplaceAll(name, "\n", " ")
}

// diffTexts returns the texts for one side of a step's diffs, by label: the object as YAML and, for a ConfigMap, each value of
// its data. other is the object on the opposite side.
func diffTexts(ref cluster.Ref, object, other map[string]any) (map[string]string, error) {
	if object == nil {
		return nil, nil
	}
	texts := map[string]string{}
	name := ref.KindName() + " " + ref.Path()
	shown, _ := withoutAnnotations(object).(map[string]any)
	delete(shown, "status")
	shown["metadata"] = shownMetadata(object, other)
	if ref.Kind == cluster.ConfigMaps.Kind {
		data, _, _ := unstructured.NestedStringMap(object, "data")
		delete(shown, "data")
		for key, text := range data {
			if text != "" {
				texts[name+" "+key] = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n"
			}
		}
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := encoder.Encode(shown)
	texts[name] = text.String()
	return texts, err
}

// shownMetadata keeps an object's name, namespace and labels, and the annotations that a patch changes. It leaves out
// the annotations in which oc-infra keeps its own records.
func shownMetadata(object, other map[string]any) any {
	full := unstructured.Unstructured{Object: object}
	var shown unstructured.Unstructured
	shown.SetName(full.GetName())
	shown.SetNamespace(full.GetNamespace())
	shown.SetLabels(full.GetLabels())
	annotations := full.GetAnnotations()
	otherAnnotations := (&unstructured.Unstructured{Object: other}).GetAnnotations()
	maps.DeleteFunc(annotations, func(key, value string) bool {
		otherValue, shared := otherAnnotations[key]
		unchanged := shared && otherValue == value
		return unchanged || key == v1alpha1.UndoAnnotation || key == v1alpha1.PoolAnnotation
	})
	isPatch := other != nil // A create or a delete has an object on only one side.
	if isPatch && len(annotations) > 0 {
		shown.SetAnnotations(annotations)
	}
	metadata, _ := shown.Object["metadata"].(map[string]any)
	return metadata
}

// withoutAnnotations returns a copy without nulls and without annotations at any depth, such as those of a template.
func withoutAnnotations(value any) any {
	switch v := value.(type) {
	case []any:
		return lists.Map(v, withoutAnnotations)
	case map[string]any:
		stripped := map[string]any{}
		for key, item := range v {
			if key != "annotations" && item != nil {
				stripped[key] = withoutAnnotations(item)
			}
		}
		return stripped
	}
	return value
}
