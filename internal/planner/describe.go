package planner

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// describe sums up changes to a Node, a Machine or a MachineSet.
func describe(changes []edit.Change) string {
	var verbs []string
	objects := map[string][]string{}
	for _, c := range changes {
		if isRecord(c.Field) {
			continue
		}
		verb, object := describeOne(c)
		if objects[verb] = append(objects[verb], object); len(objects[verb]) == 1 {
			verbs = append(verbs, verb)
		}
	}
	if len(verbs) == 0 {
		return "record the layout"
	}
	for i, verb := range verbs {
		verbs[i] = verb + " " + phrase.List(objects[verb])
	}
	return strings.Join(verbs, "; ")
}

func describeOne(c edit.Change) (verb, object string) {
	key, isLabel := labelKey(c.Field)
	name := c.Field.Path[len(c.Field.Path)-1]
	var taint corev1.Taint
	switch {
	case isLabel && c.Value == nil:
		return "remove label", key
	case isLabel:
		return "label", strings.TrimSuffix(fmt.Sprintf("%s=%v", key, c.Value), "=")
	case c.Field.Taint != "" && c.Value == nil:
		return "remove taint", c.Field.Taint
	case c.Field.Taint != "" && edit.Convert(c.Value, &taint) == nil:
		return "taint", taint.ToString()
	case c.Value == nil:
		return "remove", name
	}
	switch c.Value.(type) {
	case map[string]any, []any:
		return "set", name
	}
	return "set", fmt.Sprintf("%s to %v", name, c.Value)
}

// labelKey returns the key of a label field, be it an object's own or one for the nodes to come.
func labelKey(f edit.Field) (string, bool) {
	last := len(f.Path) - 1
	if last > 0 && f.Path[last-1] == "labels" {
		return f.Path[last], true
	}
	return "", false
}

// isRecord reports whether the field is one of the annotations in which we keep our state.
func isRecord(f edit.Field) bool {
	return slices.ContainsFunc([]string{v1alpha1.PoolAnnotation, v1alpha1.UndoAnnotation, v1alpha1.ReplacingAnnotation, v1alpha1.BindingAnnotation},
		func(key string) bool { return f.Equal(edit.Annotation(key)) })
}
