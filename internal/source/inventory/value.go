package inventory

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Text returns a scalar as Python prints it, and false for anything else.
func FormatScalar(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case json.Number:
		return v.String(), true
	case bool:
		if v {
			return "True", true
		}
		return "False", true
	case nil:
		return "None", true
	}
	return "", false
}

// Opaque reports whether a value, or anything in it, is known only when a playbook runs: a template or a Vault.
func IsUnresolved(value any) bool {
	switch v := value.(type) {
	case Vault:
		return true
	case string:
		return strings.Contains(v, "{{") || strings.Contains(v, "{%") || strings.Contains(v, "{#")
	case []any:
		return slices.ContainsFunc(v, IsUnresolved)
	case map[string]any:
		for key, item := range v {
			if IsUnresolved(key) || IsUnresolved(item) {
				return true
			}
		}
	}
	return false
}

// spell writes a value so that it reads back the same both as a Python literal and as YAML.
func spell(value any) string {
	var items []string
	switch v := value.(type) {
	case string:
		quoted := strconv.Quote(v)
		if strings.ContainsAny(quoted, `'\`) {
			return quoted
		}
		return "'" + v + "'"
	case []any:
		for _, item := range v {
			items = append(items, spell(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			items = append(items, spell(key)+": "+spell(v[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	text, _ := FormatScalar(value)
	return text
}
