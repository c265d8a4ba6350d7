package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/pool"
)

// summarize returns the summary of a step that makes changes to a Node, a Machine or a MachineSet.
func summarize(changes []edit.Change) string {
	var verbs []string
	objects := map[string][]string{}
	for _, c := range changes {
		if !isOwnAnnotation(c.Field) {
			verb, object := describeChange(c)
			verbs = lists.AppendUnique(verbs, verb)
			objects[verb] = append(objects[verb], object)
		}
	}
	clauses := lists.Map(verbs, func(verb string) string { return verb + " " + phrase.List(objects[verb]) })
	return cmp.Or(strings.Join(clauses, "; "), "record the layout")
}

// describeChange describes a change as a verb and its grammatical object, such as "remove label" and the label's key.
func describeChange(c edit.Change) (verb, object string) {
	key, isLabel := LabelKey(c.Field)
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

// LabelKey returns the key of a field that is a label, whether of the object itself or in its template for nodes.
func LabelKey(f edit.Field) (key string, isLabel bool) {
	if last := len(f.Path) - 1; last > 0 && f.Path[last-1] == "labels" {
		return f.Path[last], true
	}
	return "", false
}

// isOwnAnnotation reports whether the field is one of the annotations in which oc-infra keeps its state.
func isOwnAnnotation(f edit.Field) bool {
	return slices.ContainsFunc(pool.OwnAnnotations, func(key string) bool { return f.Equal(edit.Annotation(key)) })
}
