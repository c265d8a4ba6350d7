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
	"github.com/infranodes/oc-infra/internal/lists"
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
	// A dry run has no precondition, so its response may include changes that other clients have made since the plan.
	version, _, _ := unstructured.NestedString(admitted, "metadata", "resourceVersion")
	c := admissionDiff{sameVersion: !dryRun || version == step.ResourceVersion}
	before, want, got := jsonCopy(step.Before), jsonCopy(step.After), jsonCopy(admitted)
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

// jsonCopy returns a copy of an object with the Go types that it would have if it were decoded from JSON.
func jsonCopy(object map[string]any) (decoded map[string]any) {
	data, _ := json.Marshal(object) // The object was decoded from JSON or is sent as JSON, so it encodes.
	_ = json.Unmarshal(data, &decoded)
	return decoded
}

// parseYAMLValues parses the YAML values in a ConfigMap's data, so that they are compared setting by setting and not as text.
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

// compare adds the altered fields at or below a path. before is the value before the write, want is the value that the step
// sets, and got is the value that the API server returned.
func (c *admissionDiff) compare(path []string, before, want, got any) {
	beforeMap, _ := before.(map[string]any)
	wantMap, wantsMap := want.(map[string]any)
	gotMap, _ := got.(map[string]any)
	switch {
	case wantsMap || want == nil && beforeMap != nil:
		for key := range sets.KeySet(wantMap).Union(sets.KeySet(beforeMap)) {
			c.compare(slices.Concat(path, []string{key}), beforeMap[key], wantMap[key], gotMap[key])
		}
	case reflect.DeepEqual(before, want) && (!c.sameVersion || !isAlwaysChecked(path)):
		// The write does not change this field, so a difference is not reported.
	case !satisfies(path, want, got) || removalIgnored(before, want, got):
		c.altered = append(c.altered, edit.At(path...).String())
	}
}

// isAlwaysChecked reports whether a field is checked even if the write does not change it. That applies to node selectors,
// tolerations, taints, and oc-infra's own labels and annotations.
func isAlwaysChecked(path []string) bool {
	return slices.ContainsFunc(path, func(key string) bool {
		return key == "nodeSelector" || key == "tolerations" || key == "taints" ||
			strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/")
	})
}

// removalIgnored reports whether the write removed a field, or items of a list, and the response still has all of them.
func removalIgnored(before, want, got any) bool {
	beforeList, isList := before.([]any)
	if !isList {
		return want == nil && before != nil && reflect.DeepEqual(before, got)
	}
	removed := itemsNotIn(beforeList, want)
	return len(removed) > 0 && len(itemsNotIn(removed, got)) == 0
}

// itemsNotIn returns the items that a list lacks. A value that is not a list counts as an empty list.
func itemsNotIn(items []any, list any) []any {
	listed, _ := list.([]any)
	return lists.Filter(items, func(item any) bool {
		return !slices.ContainsFunc(listed, func(other any) bool { return reflect.DeepEqual(item, other) })
	})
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
		for _, wantItem := range want {
			if !slices.ContainsFunc(gotList, func(gotItem any) bool { return satisfies(path, wantItem, gotItem) }) {
				return false
			}
		}
		return true
	}
	if reflect.ValueOf(want).IsZero() && !isLabelOrAnnotation(path) && (got == nil || want == "" || inProviderSpec) {
		return true // The API server omitted the empty value, or replaced it with a default.
	}
	return want == got || sameDuration(want, got)
}

// isLabelOrAnnotation reports whether a path leads to a label, a selector's label or an annotation, where "" is a real value.
func isLabelOrAnnotation(path []string) bool {
	if len(path) < 2 {
		return false
	}
	parent, key := path[len(path)-2], path[len(path)-1]
	return strings.Contains(key, "/") || slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector"}, parent)
}

// sameDuration reports whether both values are the same duration, because a webhook may rewrite 300s as 5m0s.
func sameDuration(a, b any) bool {
	durationA, errA := time.ParseDuration(fmt.Sprint(a))
	durationB, errB := time.ParseDuration(fmt.Sprint(b))
	return errA == nil && errB == nil && durationA == durationB
}
