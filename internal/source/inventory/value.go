package inventory

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/infranodes/oc-infra/internal/lists"
)

// FormatScalar returns a scalar as Python prints it. It returns false for any other value.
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

// IsUnresolved reports whether a value contains a Jinja template or a Vault, which only a playbook run can resolve.
func IsUnresolved(value any) bool {
	return HasVaultOrMatch(value, templateStart)
}

var templateStart = regexp.MustCompile(`\{[{%#]`)

// HasVaultOrMatch reports whether a value contains, at any depth, a Vault or a string or key that matches the pattern.
func HasVaultOrMatch(value any, pattern *regexp.Regexp) bool {
	switch v := value.(type) {
	case Vault:
		return true
	case string:
		return pattern.MatchString(v)
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return HasVaultOrMatch(item, pattern) })
	case map[string]any:
		for key, item := range v {
			if pattern.MatchString(key) || HasVaultOrMatch(item, pattern) {
				return true
			}
		}
	}
	return false
}

// formatValue formats a value in a syntax that means the same in Python and in YAML.
func formatValue(value any) string {
	switch v := value.(type) {
	case string:
		quoted := strconv.Quote(v)
		if strings.ContainsAny(quoted, `'\`) {
			return quoted
		}
		return "'" + v + "'"
	case []any:
		return "[" + strings.Join(lists.Map(v, formatValue), ", ") + "]"
	case map[string]any:
		items := lists.Map(slices.Sorted(maps.Keys(v)), func(key string) string { return formatValue(key) + ": " + formatValue(v[key]) })
		return "{" + strings.Join(items, ", ") + "}"
	}
	text, _ := FormatScalar(value)
	return text
}
