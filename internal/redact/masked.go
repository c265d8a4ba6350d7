package redact

import (
	"maps"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/yamldoc"
)

// FindPlaceholders returns the locations in a manifest or a merge patch where a value has been hidden. Writing such an object to a
// cluster would replace the real value with the placeholder.
func FindPlaceholders(object map[string]any) []Credential {
	var found []Credential
	forEachScalar(nil, object, func(path []string, value any) {
		text, _ := value.(string)
		if isConfigMapData := len(path) == 2 && path[0] == "data"; isConfigMapData {
			found = append(found, maskedInYAML(formatPath(path), text)...)
		} else if strings.Contains(text, Hidden) {
			found = append(found, Credential{Key: formatPath(path)})
		}
	})
	return found
}

func maskedInYAML(location, text string) []Credential {
	var found []Credential
	doc, err := yamldoc.Parse(text)
	if err != nil {
		if strings.Contains(text, Hidden) || strings.Contains(text, hiddenWord+"0") {
			found = append(found, Credential{Key: location})
		}
		return found
	}
	settings, _ := doc.Get()
	forEachScalar(nil, settings, func(path []string, value any) {
		if value == Hidden || value == hiddenInteger || strings.Contains(formatPath(path), Hidden) {
			found = append(found, Credential{Key: location + "[" + formatPath(path) + "]"})
		}
	})
	if strings.Contains(text, hiddenComment) {
		found = append(found, Credential{Key: "a comment in " + location, Comment: true})
	}
	return found
}

// forEachScalar visits the values that are neither maps nor lists, in order.
func forEachScalar(path []string, value any, visit func(path []string, value any)) {
	switch v := value.(type) {
	case []any:
		for i, item := range v {
			forEachScalar(append(slices.Clip(path), indexSegment(i)), item, visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			forEachScalar(append(slices.Clip(path), key), v[key], visit)
		}
	default:
		visit(path, value)
	}
}

// Keys returns the Key of each Credential, without consecutive duplicates.
func Keys(credentials []Credential) []string {
	return slices.Compact(lists.Map(credentials, func(c Credential) string { return c.Key }))
}
