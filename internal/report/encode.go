package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"sigs.k8s.io/yaml"
)

// JSON writes a document as indented JSON.
func JSON(w io.Writer, document any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	// The encoder escapes only some of the control characters that a terminal would act on.
	var escaped strings.Builder
	for _, r := range text.String() {
		if r != '\n' && isControl(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	_, err := io.WriteString(w, escaped.String())
	return err
}

// YAML writes a document as YAML, with the same keys as its JSON.
func YAML(w io.Writer, document any) error {
	var source bytes.Buffer
	if err := JSON(&source, document); err != nil {
		return err
	}
	text, err := yaml.JSONToYAML(source.Bytes())
	if err != nil {
		return err
	}
	_, err = w.Write(text)
	return err
}
