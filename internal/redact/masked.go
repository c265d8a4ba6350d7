package redact

import (
	"maps"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// Masked returns the places in a manifest or a merge patch at which a value has been hidden. Writing it to a cluster
// would put the stand-in in place of that value.
func Masked(object map[string]any) []Credential {
	var found []Credential
	eachValue(nil, object, func(path []string, value any) {
		text, _ := value.(string)
		if len(path) == 2 && path[0] == "data" {
			found = append(found, maskedIn(join(path), text)...)
		} else if strings.Contains(text, Hidden) {
			found = append(found, Credential{Key: join(path)})
		}
	})
	return found
}

func maskedIn(at, text string) []Credential {
	var found []Credential
	doc, err := yamldoc.Parse(text)
	if err != nil {
		if strings.Contains(text, Hidden) || strings.Contains(text, hiddenWord+"0") {
			found = append(found, Credential{Key: at})
		}
		return found
	}
	settings, _ := doc.Get()
	eachValue(nil, settings, func(path []string, value any) {
		if value == Hidden || value == hiddenInteger || strings.Contains(join(path), Hidden) {
			found = append(found, Credential{Key: at + "[" + join(path) + "]"})
		}
	})
	if strings.Contains(text, hiddenComment) {
		found = append(found, Credential{Key: "a comment in " + at, Comment: true})
	}
	return found
}

// eachValue visits the values that are neither maps nor lists, in order.
func eachValue(path []string, value any, visit func(path []string, value any)) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			eachValue(append(slices.Clip(path), index(i)), item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachValue(append(slices.Clip(path), key), v[key], visit)
		}
	default:
		visit(path, value)
	}
}

// Keys returns the keys of the places, each once.
func Keys(places []Credential) []string {
	keys := make([]string, len(places))
	for i, place := range places {
		keys[i] = place.Key
	}
	return slices.Compact(keys)
}
