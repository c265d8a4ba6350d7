package redact

import (
	"encoding/json"
	"regexp"
)

var jsonString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*("|\\?$)`)

// maskUndoRecord masks the parts of a configuration that an undo record has saved. It reads the record as plain JSON, so that it
// also works on records of other versions.
func (m *masker) maskUndoRecord(location, text string) string {
	var record map[string]any
	if json.Unmarshal([]byte(text), &record) != nil {
		// Replace only the strings, so that the masked record fails to parse for the same reason.
		masked := replaceMatches(jsonString, text, func(match []string) string { return `"` + Hidden + match[1] })
		if masked != text {
			m.found = append(m.found, Credential{Key: location, value: text})
		}
		return masked
	}
	before := len(m.found)
	entries, _ := record["fields"].([]any)
	for _, item := range entries {
		entry, _ := item.(map[string]any)
		m.maskUndoEntry(location, entry)
	}
	if len(m.found) == before {
		return text
	}
	masked, _ := json.Marshal(record)
	return string(masked)
}

// maskUndoEntry masks, in place, the original value that one entry of an undo record has saved.
func (m *masker) maskUndoEntry(location string, entry map[string]any) {
	inner, _ := entry["inner"].([]any) // This is the path inside the configuration.
	if len(inner) == 0 {
		return // The entry is not inside a configuration, so it is a placement field, which holds no credential.
	}
	path := make([]string, len(inner))
	for i, name := range inner {
		path[i], _ = name.(string)
	}
	if source, ok := entry["source"].(string); ok {
		entry["source"] = m.maskYAML(location, path, source)
	}
	if original, ok := entry["original"]; ok {
		data, _ := json.Marshal(original) // A value decoded from JSON always encodes.
		if json.Unmarshal([]byte(m.maskYAML(location, path, string(data))), &original) != nil {
			original = Hidden
		}
		entry["original"] = original
	}
}
