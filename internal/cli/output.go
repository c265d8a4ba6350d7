package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/report"
)

// format is a value of --output.
type format string

const (
	formatText  format = "text"
	formatJSON  format = "json"
	formatYAML  format = "yaml"
	formatHTML  format = "html"
	formatJUnit format = "junit"
	formatCSV   format = "csv"
)

// addFlag declares --output, with the formats that every command has and any more.
func (f *format) addFlag(cmd *cobra.Command, more ...format) {
	*f = formatText
	choice[format]{f, append([]format{formatText, formatJSON, formatYAML}, more...)}.add(cmd, "output", "o", "print as `FORMAT`")
}

// encode prints a document as JSON or YAML.
func (a *app) encode(f format, document any) error {
	if doc, ok := document.(report.PlanDocument); ok {
		for _, warning := range hiddenValues(slices.Concat(doc.Steps, doc.Deferred)) {
			a.stderr.Warning(warning)
			doc.Warnings = append(slices.Clip(doc.Warnings), warning)
		}
		document = doc
	}
	if f == formatYAML {
		return report.YAML(a.Out, document)
	}
	return report.JSON(a.Out, document)
}

// hiddenValues returns a warning for each step whose body is not the exact write, as when it was planned from a snapshot.
func hiddenValues(steps []plan.Step) []string {
	var warnings []string
	for _, step := range steps {
		if masked := redact.Masked(step.Body); len(masked) > 0 {
			warnings = append(warnings, fmt.Sprintf("the body for %s must not be sent to a cluster, because it hides the real values of %s",
				step.Object, phrase.Some(redact.Keys(masked))))
		}
	}
	return warnings
}
