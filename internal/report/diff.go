package report

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
)

// contextLines is small because what surrounds our fields is someone else's, and may be confidential.
const contextLines = 2

// diff adds what a step changes, as unified diffs: one of the object, and one of each text in a ConfigMap.
func (p *page) diff(step plan.Step) error {
	step.Before, step.After = redact.Object(step.Before), redact.Object(step.After)
	if step.Before != nil && step.After != nil && isOperators(step.Object) {
		dropUnchanged(step.Before, step.After)
	}
	before, err := texts(step.Object, step.Before, step.After)
	if err != nil {
		return err
	}
	after, err := texts(step.Object, step.After, step.Before)
	if err != nil {
		return err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		from, to := before[name], after[name]
		unified, err := udiff.ToUnified(label(name, from), label(name, to), from, udiff.Lines(from, to), contextLines)
		if err != nil {
			return err
		}
		if unified == "" {
			continue
		}
		p.gap()
		for i, line := range strings.Split(strings.TrimSuffix(unified, "\n"), "\n") {
			shade := map[byte]tone{'+': good, '-': bad, '@': accent}[line[0]]
			if i < 2 {
				shade = strong
			}
			p.line(shade.of(line))
		}
	}
	return nil
}

// isOperators reports whether an object is of another operator's kind, in which any field may hold a credential.
func isOperators(ref cluster.Ref) bool {
	return !slices.ContainsFunc(cluster.CoreKinds(), func(k cluster.Kind) bool { return k.GroupKind() == ref.GroupKind() })
}

// dropUnchanged removes the fields that are the same on both sides. A selector stays whole, as a list does.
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

func label(name, text string) string {
	if text == "" {
		return "/dev/null"
	}
	return clean(name)
}

// texts returns one side of a diff, by name.
func texts(ref cluster.Ref, object, other map[string]any) (map[string]string, error) {
	if object == nil {
		return nil, nil
	}
	all, name := map[string]string{}, ref.KindName()+" "+ref.Path()
	object = maps.Clone(object)
	delete(object, "status")
	object["metadata"] = metadata(object, other)
	if data, _, _ := unstructured.NestedStringMap(object, "data"); ref.Kind == cluster.ConfigMaps.Kind {
		delete(object, "data")
		for key, text := range data {
			if text != "" {
				all[name+" "+key] = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n") + "\n"
			}
		}
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(withoutAnnotations(object)); err != nil {
		return nil, err
	}
	all[name] = text.String()
	return all, nil
}

// metadata keeps what identifies an object, its labels, and the annotations that a patch changes, our records aside.
func metadata(object, other map[string]any) map[string]any {
	u := unstructured.Unstructured{Object: object}
	kept := unstructured.Unstructured{Object: map[string]any{}}
	kept.SetName(u.GetName())
	kept.SetNamespace(u.GetNamespace())
	kept.SetLabels(u.GetLabels())
	annotations, others := u.GetAnnotations(), (&unstructured.Unstructured{Object: other}).GetAnnotations()
	maps.DeleteFunc(annotations, func(key, value string) bool {
		counterpart, shared := others[key]
		return other == nil || shared && counterpart == value || key == v1alpha1.UndoAnnotation || key == v1alpha1.PoolAnnotation
	})
	meta, _ := kept.Object["metadata"].(map[string]any)
	if len(annotations) > 0 {
		meta["annotations"] = annotations
	}
	return meta
}

// withoutAnnotations drops those of templates, below the object's own metadata.
func withoutAnnotations(object map[string]any) map[string]any {
	var strip func(any) any
	strip = func(value any) any {
		switch v := value.(type) {
		case []any:
			return each(v, strip)
		case map[string]any:
			stripped := map[string]any{}
			for key, item := range v {
				if key != "annotations" && item != nil {
					stripped[key] = strip(item)
				}
			}
			return stripped
		}
		return value
	}
	stripped, _ := strip(object).(map[string]any)
	stripped["metadata"] = object["metadata"]
	return stripped
}
