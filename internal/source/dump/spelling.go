package dump

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/source/trim"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// maxDoubts keeps a field of a newer release, on each of thousands of objects, from flooding the terminal.
const maxDoubts = 5

// anyObject has the fields that can be checked without knowing a kind's own.
type anyObject struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            any               `json:"spec"`
	Status          any               `json:"status"`
	Items           any               `json:"items"`
}

// enums are the values on which placement turns.
var enums = map[reflect.Type][]string{
	reflect.TypeFor[corev1.TaintEffect]():                   {"NoSchedule", "PreferNoSchedule", "NoExecute"},
	reflect.TypeFor[corev1.TolerationOperator]():            {"Exists", "Equal", "Lt", "Gt"},
	reflect.TypeFor[corev1.NodeSelectorOperator]():          {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
	reflect.TypeFor[metav1.LabelSelectorOperator]():         {"In", "NotIn", "Exists", "DoesNotExist"},
	reflect.TypeFor[corev1.UnsatisfiableConstraintAction](): {"DoNotSchedule", "ScheduleAnyway"},
	reflect.TypeFor[corev1.PodPhase]():                      {"Pending", "Running", "Succeeded", "Failed", "Unknown"},
	reflect.TypeFor[corev1.ConditionStatus]():               {"True", "False", "Unknown"},
}

// placementFields are often indented wrongly. Each is given with where it belongs.
var placementFields = map[string]string{
	"taints":       "in the spec of a Node or Machine, or in spec.template.spec of a MachineSet",
	"tolerations":  "in the spec of a pod or of its template",
	"nodeSelector": "in the spec of a pod or of its template",
	"affinity":     "in the spec of a pod or of its template",
}

// proofreader finds near misses, which decoding would drop in silence. Anything further from a known word passes,
// because it may come from a release that is newer than our types.
type proofreader struct {
	*decoder
	// exported is set for an object that came from a server, where even a near miss may be right.
	exported bool
}

// checkSpelling takes the index of the object's kind among those wanted, or -1.
func (d *decoder) checkSpelling(n *yaml.Node, t metav1.TypeMeta, wanted int) error {
	p := proofreader{d, yamldoc.FieldText(yamldoc.Field(n, "metadata"), "resourceVersion") != ""}
	if wanted < 0 {
		if t.Kind == "" || t.APIVersion == "" || strings.HasSuffix(t.Kind, "List") {
			return p.value(n, reflect.TypeFor[anyObject](), nil)
		}
		return p.kind(n, t)
	}
	o := d.kinds[wanted].New()
	if _, custom := o.(runtime.Unstructured); custom {
		return p.value(n, reflect.TypeFor[anyObject](), nil)
	}
	return p.value(n, reflect.TypeOf(o), trim.For(d.kinds[wanted]))
}

func (p proofreader) kind(n *yaml.Node, t metav1.TypeMeta) error {
	kinds, versions := []string{"List"}, []string(nil)
	for _, kind := range p.kinds {
		if kind.Group == t.GroupVersionKind().Group {
			kinds = append(kinds, kind.Kind, kind.Kind+"List")
		} else if kind.Kind == t.Kind {
			versions = append(versions, kind.GroupVersion().String())
		}
	}
	for key, known := range map[string][]string{"kind": kinds, "apiVersion": versions} {
		if value := yamldoc.Field(n, key); value != nil {
			if err := p.word(value, key, nearMiss(value.Value, known)); err != nil {
				return err
			}
		}
	}
	if !kindName.MatchString(t.Kind) {
		return p.errorAt(n, "%q cannot be the name of a kind", t.Kind)
	}
	return nil
}

var kindName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

func (p proofreader) value(n *yaml.Node, t reflect.Type, shape *trim.Shape) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case n.Kind == yaml.ScalarNode && t.Kind() == reflect.String:
		return p.word(n, "value", nearMiss(n.Value, enums[t]))
	case n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for _, item := range n.Content {
			if err := p.value(item, t.Elem(), shape); err != nil {
				return err
			}
		}
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		return p.fields(n, yamldoc.StructFields(t), shape)
	}
	return nil
}

func (p proofreader) fields(n *yaml.Node, known map[string]reflect.StructField, shape *trim.Shape) error {
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		var err error
		if f, ok := known[key.Value]; !ok {
			if meant := nearMiss(key.Value, slices.Sorted(maps.Keys(known))); meant != "" && (!p.exported || yamldoc.Field(n, meant) == nil) {
				err = p.word(key, "field", meant)
			} else if place, ok := placementFields[key.Value]; ok && !p.exported {
				err = p.errorAt(key, "the field %q does not exist here, so the API would drop it; it belongs %s", key.Value, place)
			}
		} else if nested, kept := shape.Field(key.Value); kept {
			err = p.value(n.Content[i+1], f.Type, nested)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p proofreader) word(n *yaml.Node, what, meant string) error {
	if meant == "" {
		return nil
	}
	err := p.errorAt(n, "unknown %s %q; did you mean %q?", what, n.Value, meant)
	if !p.exported || strings.EqualFold(n.Value, meant) {
		return err
	}
	if len(p.doubts) < maxDoubts {
		p.doubts = append(p.doubts, err)
	}
	return nil
}

// nearMiss is stricter than a layout's suggestions, where every unknown word is known to be wrong.
func nearMiss(word string, known []string) string {
	if len(known) == 0 || slices.Contains(known, word) {
		return ""
	}
	meant := phrase.Suggest(word, known)
	// A long start in common, as of MachineConfigNode and MachineConfigPool, does not make the rest any nearer.
	same := 0
	for same+1 < min(len(word), len(meant)) && word[:same+2] == meant[:same+2] {
		same++
	}
	if max(len(meant)-len(word), len(word)-len(meant)) > 1 || phrase.Suggest(word[same:], []string{meant[same:]}) == "" {
		return ""
	}
	return meant
}
