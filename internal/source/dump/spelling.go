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

// maxTypoWarnings limits the warnings for one file. A field from a newer release may be on thousands of objects.
const maxTypoWarnings = 5

// anyObject has the fields that are checked in an object whose Go type is unknown.
type anyObject struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            any               `json:"spec"`
	Status          any               `json:"status"`
	Items           any               `json:"items"`
}

// enums are the allowed values of the types that affect scheduling.
var enums = map[reflect.Type][]string{
	reflect.TypeFor[corev1.TaintEffect]():                   {"NoSchedule", "PreferNoSchedule", "NoExecute"},
	reflect.TypeFor[corev1.TolerationOperator]():            {"Exists", "Equal", "Lt", "Gt"},
	reflect.TypeFor[corev1.NodeSelectorOperator]():          {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"},
	reflect.TypeFor[metav1.LabelSelectorOperator]():         {"In", "NotIn", "Exists", "DoesNotExist"},
	reflect.TypeFor[corev1.UnsatisfiableConstraintAction](): {"DoNotSchedule", "ScheduleAnyway"},
	reflect.TypeFor[corev1.PodPhase]():                      {"Pending", "Running", "Succeeded", "Failed", "Unknown"},
	reflect.TypeFor[corev1.ConditionStatus]():               {"True", "False", "Unknown"},
}

// placementFields are fields that are often indented wrongly, each with a description of where it belongs.
var placementFields = map[string]string{
	"taints":       "in the spec of a Node or Machine, or in spec.template.spec of a MachineSet",
	"tolerations":  "in the spec of a pod or of its template",
	"nodeSelector": "in the spec of a pod or of its template",
	"affinity":     "in the spec of a pod or of its template",
}

// fieldValidator finds misspelled fields and values, which decoding would silently ignore. It accepts names that resemble
// no known name, because they may come from a release that is newer than the compiled-in API types.
type fieldValidator struct {
	*decoder
	// fromServer is true for an object with a resourceVersion, which an API server has already accepted. In such an object,
	// what looks like a typo may be a field of a newer release, so it is only a warning.
	fromServer bool
}

// checkSpelling validates one object. kindIndex is the index of its kind in d.kinds, or -1 if the kind was not requested.
func (d *decoder) checkSpelling(n *yaml.Node, t metav1.TypeMeta, kindIndex int) error {
	resourceVersion := yamldoc.FieldText(yamldoc.Field(n, "metadata"), "resourceVersion")
	v := fieldValidator{decoder: d, fromServer: resourceVersion != ""}
	if kindIndex < 0 {
		if t.Kind == "" || t.APIVersion == "" || strings.HasSuffix(t.Kind, "List") {
			return v.checkValue(n, reflect.TypeFor[anyObject](), nil)
		}
		return v.checkKind(n, t)
	}
	kind := d.kinds[kindIndex]
	o := kind.New()
	if _, custom := o.(runtime.Unstructured); custom {
		return v.checkValue(n, reflect.TypeFor[anyObject](), trim.For(kind))
	}
	return v.checkValue(n, reflect.TypeOf(o), trim.For(kind))
}

// checkKind reports a kind or apiVersion that is probably a misspelling of a requested one.
func (v fieldValidator) checkKind(n *yaml.Node, t metav1.TypeMeta) error {
	kinds := []string{"List"}
	var versions []string
	for _, kind := range v.kinds {
		if kind.Group == t.GroupVersionKind().Group {
			kinds = append(kinds, kind.Kind, kind.Kind+"List")
		} else if kind.Kind == t.Kind {
			versions = append(versions, kind.GroupVersion().String())
		}
	}
	if err := v.checkFieldValue(n, "kind", kinds); err != nil {
		return err
	}
	if err := v.checkFieldValue(n, "apiVersion", versions); err != nil {
		return err
	}
	if !kindName.MatchString(t.Kind) {
		return v.errorAt(n, "%q cannot be the name of a kind", t.Kind)
	}
	return nil
}

// checkFieldValue reports a field of n whose value is probably a misspelling of a known value.
func (v fieldValidator) checkFieldValue(n *yaml.Node, key string, known []string) error {
	value := yamldoc.Field(n, key)
	if value == nil {
		return nil
	}
	return v.reportTypo(value, key, correctSpelling(value.Value, known))
}

var kindName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)

func (v fieldValidator) checkValue(n *yaml.Node, t reflect.Type, shape *trim.Shape) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case n.Kind == yaml.ScalarNode && t.Kind() == reflect.String:
		return v.reportTypo(n, "value", correctSpelling(n.Value, enums[t]))
	case n.Kind == yaml.SequenceNode && t.Kind() == reflect.Slice:
		for _, item := range n.Content {
			if err := v.checkValue(item, t.Elem(), shape); err != nil {
				return err
			}
		}
	case n.Kind == yaml.MappingNode && t.Kind() == reflect.Struct:
		return v.checkFields(n, yamldoc.StructFields(t), shape)
	}
	return nil
}

func (v fieldValidator) checkFields(n *yaml.Node, known map[string]reflect.StructField, shape *trim.Shape) error {
	for i := 0; i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		var err error
		if field, ok := known[key.Value]; !ok {
			err = v.checkUnknownField(n, key, known)
		} else if nested, kept := shape.Field(key.Value); kept {
			err = v.checkValue(value, field.Type, nested)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnknownField reports a key that the mapping's Go type lacks, if the key looks misspelled or wrongly indented.
func (v fieldValidator) checkUnknownField(mapping, key *yaml.Node, known map[string]reflect.StructField) error {
	correct := correctSpelling(key.Value, slices.Sorted(maps.Keys(known)))
	// If an API server returned both the key and the field that it resembles, the key is a field of a newer release.
	if correct != "" && (!v.fromServer || yamldoc.Field(mapping, correct) == nil) {
		return v.reportTypo(key, "field", correct)
	}
	if place, ok := placementFields[key.Value]; ok && !v.fromServer {
		return v.errorAt(key, "the field %q does not exist here, so the API would drop it; it belongs %s", key.Value, place)
	}
	return nil
}

// reportTypo reports that n should be spelled as correct, unless correct is "". It returns an error, except in an object
// from an API server, where it adds a warning if the difference is more than upper and lower case.
func (v fieldValidator) reportTypo(n *yaml.Node, what, correct string) error {
	if correct == "" {
		return nil
	}
	err := v.errorAt(n, "unknown %s %q; did you mean %q?", what, n.Value, correct)
	if !v.fromServer || strings.EqualFold(n.Value, correct) {
		return err
	}
	if len(v.typoWarnings) < maxTypoWarnings {
		v.typoWarnings = append(v.typoWarnings, err)
	}
	return nil
}

// correctSpelling returns the known word that word is probably a misspelling of, or "". It is stricter than phrase.Suggest,
// because an unknown word in a manifest may be correct.
func correctSpelling(word string, known []string) string {
	if len(known) == 0 || slices.Contains(known, word) {
		return ""
	}
	correct := phrase.Suggest(word, known)
	// Compare the words again without their common prefix, of which one letter is kept. A long prefix makes different words
	// look alike: MachineConfigNode is not a misspelling of MachineConfigPool.
	skip := 0
	for skip+1 < min(len(word), len(correct)) && word[:skip+2] == correct[:skip+2] {
		skip++
	}
	lengthDifference := max(len(correct)-len(word), len(word)-len(correct))
	if lengthDifference > 1 || phrase.Suggest(word[skip:], []string{correct[skip:]}) == "" {
		return ""
	}
	return correct
}
