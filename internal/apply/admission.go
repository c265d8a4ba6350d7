package apply

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/plan"
)

// alteredFields returns the paths of the fields that mutating admission removed or changed in a create or patch. Fields
// that were only added or defaulted do not count. Values are left out, because a configuration may hold credentials.
//
// admitted is the object in the API server's response. No controller has seen it yet, so only admission can have changed it.
func alteredFields(step plan.Step, admitted map[string]any, dryRun bool) []string {
	if step.Action != plan.Create && step.Action != plan.Patch {
		return nil
	}
	// A dry run has no precondition, so its response may include what others have changed since the plan was made.
	version, _, _ := unstructured.NestedString(admitted, "metadata", "resourceVersion")
	c := admissionDiff{sameVersion: !dryRun || version == step.ResourceVersion}
	before, want, got := asJSON(step.Before), asJSON(step.After), asJSON(admitted)
	for key := range want {
		if key == "data" && step.Object.GroupKind() == cluster.ConfigMaps.GroupKind() {
			c.compare([]string{key}, parseYAMLValues(before[key]), parseYAMLValues(want[key]), parseYAMLValues(got[key]))
		} else if key != "status" {
			c.compare([]string{key}, before[key], want[key], got[key])
		}
	}
	slices.Sort(c.altered)
	return c.altered
}

// asJSON returns a copy of an object with the Go types that it would have if it were decoded from JSON.
func asJSON(object map[string]any) (decoded map[string]any) {
	data, _ := json.Marshal(object) // The object was decoded from JSON or is sent as JSON, so it encodes.
	_ = json.Unmarshal(data, &decoded)
	return decoded
}

// parseYAMLValues parses the YAML values in a ConfigMap's data, so that reformatting or an added setting does not count.
func parseYAMLValues(data any) map[string]any {
	values, _ := data.(map[string]any)
	parsed := map[string]any{}
	for name, value := range values {
		var doc map[string]any
		if text, ok := value.(string); ok && yaml.Unmarshal([]byte(text), &doc) == nil {
			value = doc
		}
		parsed[name] = value
	}
	return parsed
}

// admissionDiff collects the fields that admission altered.
type admissionDiff struct {
	// sameVersion is true if the write was applied to the resource version that it was planned from.
	sameVersion bool
	altered     []string
}

// compare takes the value of a field before the write, as the step wants it, and as the API server returned it.
func (c *admissionDiff) compare(path []string, before, want, got any) {
	beforeMap, _ := before.(map[string]any)
	wantMap, wantsMap := want.(map[string]any)
	gotMap, _ := got.(map[string]any)
	switch {
	case wantsMap || want == nil && beforeMap != nil:
		for key := range sets.KeySet(wantMap).Union(sets.KeySet(beforeMap)) {
			c.compare(slices.Concat(path, []string{key}), beforeMap[key], wantMap[key], gotMap[key])
		}
	case reflect.DeepEqual(before, want) && (!c.sameVersion || !mustSurvive(path)): // The write does not concern this field.
	case !satisfies(path, want, got) || removalIgnored(before, want, got):
		c.altered = append(c.altered, edit.At(path...).String())
	}
}

// mustSurvive reports whether a field is checked even if the write does not change it: placement and oc-infra's metadata.
func mustSurvive(path []string) bool {
	return slices.ContainsFunc(path, func(key string) bool {
		return key == "nodeSelector" || key == "tolerations" || key == "taints" ||
			strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/")
	})
}

// removalIgnored reports whether everything that the write removed from a field is still there.
func removalIgnored(before, want, got any) bool {
	beforeList, isList := before.([]any)
	if !isList {
		return want == nil && before != nil && reflect.DeepEqual(before, got)
	}
	isIn := func(list any) func(any) bool {
		items, _ := list.([]any)
		return func(item any) bool {
			return slices.ContainsFunc(items, func(other any) bool { return reflect.DeepEqual(item, other) })
		}
	}
	removed := slices.DeleteFunc(slices.Clone(beforeList), isIn(want))
	return len(removed) > 0 && len(slices.DeleteFunc(removed, isIn(got))) == 0
}

// satisfies reports whether got contains everything in want.
func satisfies(path []string, want, got any) bool {
	// The Machine API's webhook decodes a providerSpec into a Go type, which drops the fields that the type does not have.
	inProviderSpec := slices.Contains(path, "providerSpec")
	if want == nil || got == nil && inProviderSpec {
		return true
	}
	switch want := want.(type) {
	case map[string]any:
		gotMap, _ := got.(map[string]any)
		for key, value := range want {
			if !satisfies(slices.Concat(path, []string{key}), value, gotMap[key]) {
				return false
			}
		}
		return true
	case []any:
		gotList, _ := got.([]any)
		return !slices.ContainsFunc(want, func(item any) bool {
			return !slices.ContainsFunc(gotList, func(other any) bool { return satisfies(path, item, other) })
		})
	}
	if reflect.ValueOf(want).IsZero() && !isLabelOrAnnotation(path) && (got == nil || want == "" || inProviderSpec) {
		return true // The API server omitted the empty value, or replaced it with a default.
	}
	return want == got || sameDuration(want, got)
}

// isLabelOrAnnotation reports whether a path leads to a label, a selector's label or an annotation, where "" is a real value.
func isLabelOrAnnotation(path []string) bool {
	return len(path) > 1 && (strings.Contains(path[len(path)-1], "/") ||
		slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector"}, path[len(path)-2]))
}

// sameDuration reports whether both values are the same duration, because a webhook may rewrite 300s as 5m0s.
func sameDuration(a, b any) bool {
	x, errX := time.ParseDuration(fmt.Sprint(a))
	y, errY := time.ParseDuration(fmt.Sprint(b))
	return errX == nil && errY == nil && x == y
}
