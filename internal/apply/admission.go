package apply

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// admissionFailure returns a Failure if the object that the server answered with lacks what the step wrote. The server
// answers with what it stores, before any controller sees that, so only admission can have made the difference.
func admissionFailure(step plan.Step, answer map[string]any, dryRun bool) *Failure {
	fields := alteredFields(step, answer, dryRun)
	if len(fields) == 0 {
		return nil
	}
	// The values are left out, because a configuration may hold credentials.
	cause := fmt.Sprintf("admission altered the write (%s): it removed or changed %s", describe(step), phrase.Some(fields))
	if dryRun {
		cause = fmt.Sprintf("the dry run shows that admission would alter the write (%s): it removes or changes %s", describe(step), phrase.Some(fields))
	}
	return &Failure{Reason: Altered, Cause: cause,
		Next: "Exempt the object from the mutating webhook or policy that does this, and run the command again.\n" +
			phrase.Command("oc", "get", "mutatingwebhookconfigurations")}
}

// alteredFields returns the paths at which the answer to a create or patch is not what was asked for. What admission
// only adds or defaults does not count.
func alteredFields(step plan.Step, answer map[string]any, dryRun bool) []string {
	if step.Action != plan.Create && step.Action != plan.Patch {
		return nil
	}
	// A dry run has no precondition, so its answer may show what others have changed since the plan.
	version, _, _ := unstructured.NestedString(answer, "metadata", "resourceVersion")
	c := comparison{current: !dryRun || version == step.ResourceVersion}
	before, want := asJSON(step.Before), asJSON(step.After)
	for key := range want {
		switch {
		case key == "status":
		case key == "data" && step.Object.GroupKind() == cluster.ConfigMaps.GroupKind():
			c.compare([]string{key}, parseFiles(before[key]), parseFiles(want[key]), parseFiles(answer[key]))
		default:
			c.compare([]string{key}, before[key], want[key], asJSON(answer)[key])
		}
	}
	slices.Sort(c.altered)
	return c.altered
}

// asJSON gives an object the Go types that it would have if it were read from JSON.
func asJSON(object map[string]any) (decoded map[string]any) {
	data, _ := json.Marshal(object) // It came from JSON, or is about to be sent as that.
	_ = json.Unmarshal(data, &decoded)
	return decoded
}

// parseFiles parses those of a ConfigMap's files that are YAML, so that a new setting or format is no alteration.
func parseFiles(data any) map[string]any {
	files, _ := data.(map[string]any)
	parsed := map[string]any{}
	for name, value := range files {
		var doc map[string]any
		if text, ok := value.(string); ok && yaml.Unmarshal([]byte(text), &doc) == nil {
			value = doc
		}
		parsed[name] = value
	}
	return parsed
}

// comparison collects the fields that admission altered.
type comparison struct {
	// current says that the write was made on the very version that it was planned from.
	current bool
	altered []string
}

// compare takes a field's value before the write, as it was written, and as the server answered.
func (c *comparison) compare(path []string, before, want, got any) {
	beforeMap, _ := before.(map[string]any)
	wantMap, wantsMap := want.(map[string]any)
	gotMap, _ := got.(map[string]any)
	switch {
	case wantsMap || want == nil && beforeMap != nil:
		for key := range wantMap {
			c.compare(slices.Concat(path, []string{key}), beforeMap[key], wantMap[key], gotMap[key])
		}
		for key := range beforeMap {
			if _, kept := wantMap[key]; !kept {
				c.compare(slices.Concat(path, []string{key}), beforeMap[key], nil, gotMap[key])
			}
		}
	case reflect.DeepEqual(before, want) && (!c.current || !reliedOn(path)):
	case !satisfies(path, want, got) || removalIgnored(before, want, got):
		c.altered = append(c.altered, edit.At(path...).String())
	}
}

// reliedOn reports whether a field must survive a write that does not change it: placement, and our own metadata.
func reliedOn(path []string) bool {
	return slices.ContainsFunc(path, func(key string) bool {
		return key == "nodeSelector" || key == "tolerations" || key == "taints" || strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/")
	})
}

// removalIgnored reports whether all that the write removed from a field is still there.
func removalIgnored(before, want, got any) bool {
	beforeList, isList := before.([]any)
	if !isList {
		return want == nil && before != nil && reflect.DeepEqual(before, got)
	}
	in := func(list any) func(any) bool {
		items, _ := list.([]any)
		return func(item any) bool {
			return slices.ContainsFunc(items, func(other any) bool { return reflect.DeepEqual(item, other) })
		}
	}
	removed := slices.DeleteFunc(slices.Clone(beforeList), in(want))
	return len(removed) > 0 && len(slices.DeleteFunc(removed, in(got))) == 0
}

// satisfies reports whether got has all that want has.
func satisfies(path []string, want, got any) bool {
	// The Machine API's webhook decodes a providerSpec into its own type, and so drops the fields that it does not know.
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
	if reflect.ValueOf(want).IsZero() && !isMapEntry(path) && (got == nil || want == "" || inProviderSpec) {
		return true // It was omitted as empty, or given its default.
	}
	return want == got || sameDuration(want, got)
}

// isMapEntry reports whether the path leads to a label or the like, for which "" is a value.
func isMapEntry(path []string) bool {
	return len(path) > 1 && (strings.Contains(path[len(path)-1], "/") ||
		slices.Contains([]string{"labels", "annotations", "matchLabels", "nodeSelector"}, path[len(path)-2]))
}

// sameDuration allows for a webhook that writes 300s back as 5m0s.
func sameDuration(a, b any) bool {
	x, errX := time.ParseDuration(fmt.Sprint(a))
	y, errY := time.ParseDuration(fmt.Sprint(b))
	return errX == nil && errY == nil && x == y
}
