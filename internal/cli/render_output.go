package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/gitops"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

// renderDocument is the JSON form of a render.
type renderDocument struct {
	Blocked    bool             `json:"blocked"`
	Files      []string         `json:"files"`
	Written    []string         `json:"written"`
	Removed    []string         `json:"removed"`
	Refused    []gitops.Refusal `json:"refused"`
	First      *applyDocument   `json:"first"`
	Afterwards *applyDocument   `json:"afterwards"`
	Warnings   []string         `json:"warnings"`
}

// applyDocument is an apply command that must be run before or after the sync, and the steps that it takes.
type applyDocument struct {
	Command []string    `json:"command"`
	Steps   []plan.Step `json:"steps"`
}

// write saves the files and prints what changed. deliveryHints say how to get the files onto a cluster.
func (o *renderOptions) write(a *app, cmd *cobra.Command, out *gitops.Output, deliveryHints ...report.Hint) error {
	changes, err := gitops.Write(o.out, out.Files)
	if err != nil {
		return fileError(err)
	}
	for _, warning := range out.Warnings {
		a.stderr.Warning(warning)
	}
	doc := renderDocument{
		Written: append([]string{}, changes.Written...), Removed: append([]string{}, changes.Removed...),
		Warnings: append([]string{}, out.Warnings...), Refused: append([]gitops.Refusal{}, out.Refused...),
		First: a.describeApply(cmd, out.BeforeSync), Afterwards: a.describeApply(cmd, out.AfterSync),
	}
	for _, f := range out.Files {
		doc.Files = append(doc.Files, f.Path)
	}
	if o.output != formatText {
		return a.encode(o.output, doc)
	}
	return o.printSummary(a, out, doc, deliveryHints)
}

// printSummary lists the files that changed, and then what the user must do before, for and after the sync.
func (o *renderOptions) printSummary(a *app, out *gitops.Output, doc renderDocument, deliveryHints []report.Hint) error {
	hints := lists.Map(doc.Written, func(name string) report.Hint { return report.Hint{Text: "wrote " + name} })
	for _, name := range doc.Removed {
		hints = append(hints, report.Hint{Text: "removed " + name})
	}
	summary := fmt.Sprintf("%s has %s, of which %d changed.", o.out, phrase.Count(len(doc.Files), "file"), len(doc.Written))
	hints = append(hints, report.Hint{Text: summary}, report.Hint{}) // The empty hint prints a blank line.
	if run := out.BeforeSync; run != nil {
		text := fmt.Sprintf("A sync cannot safely %s. Run this against the cluster first", run.Summary())
		if run.NeedsOwnedRisk {
			text += ", with automatic syncing paused"
		}
		hints = append(hints, report.Hint{Text: text + ":", Command: doc.First.Command})
	}
	hints = append(hints, deliveryHints...)
	if run := out.AfterSync; run != nil {
		text := fmt.Sprintf("When the sync has finished, run this to %s:", run.Summary())
		hints = append(hints, report.Hint{Text: text, Command: doc.Afterwards.Command})
	}
	return a.stdout.Hints(hints...)
}

func (a *app) describeApply(cmd *cobra.Command, run *gitops.ApplyRun) *applyDocument {
	if run == nil {
		return nil
	}
	command := a.commandLine(cmd, "apply", "from")
	if run.Revert {
		command = a.commandLine(cmd, "revert", "from")
		if len(run.Only) == 0 {
			command = append(command, "--all")
		}
	}
	if run.Until != "" {
		command = append(command, "--until", string(run.Until))
	}
	if len(run.Only) > 0 {
		command = append(command, "--only", strings.Join(run.Only, ","))
	}
	if run.NeedsOwnedRisk {
		command = append(command, "--accept", gitops.OwnedRisk)
	}
	return &applyDocument{Command: command, Steps: maskedSteps(run.Steps)}
}
