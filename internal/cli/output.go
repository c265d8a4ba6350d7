package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// format is a value of --output. For a template, the value includes its text, as in "jsonpath={.nodes}".
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatYAML     format = "yaml"
	formatHTML     format = "html"
	formatJUnit    format = "junit"
	formatCSV      format = "csv"
	formatMarkdown format = "markdown"
	formatWide     format = "wide"
	formatName     format = "name"
)

func (f format) isText() bool { return f == formatText || f == formatWide }

// addFlag declares --output, with text, JSON, YAML, kubectl's templates and any further formats.
func (f *format) addFlag(cmd *cobra.Command, more ...format) {
	*f = formatText
	flag := outputFlag{enumFlag[format]{f, append([]format{formatText, formatJSON, formatYAML}, more...)}}
	cmd.Flags().VarP(flag, "output", "o", "print as `FORMAT`: "+flag.choices())
	completeWith(cmd, "output", append(flag.words(), "jsonpath=", "go-template="))
}

// outputFlag accepts a word, or a template in the syntax of kubectl.
type outputFlag struct{ enumFlag[format] }

func (o outputFlag) choices() string {
	return strings.Join(o.words(), ", ") + ", jsonpath=TEMPLATE, go-template=TEMPLATE"
}

// Set parses a template at once, so that a mistake in it is found before a run and not after it.
func (o outputFlag) Set(value string) error {
	name, template, _ := strings.Cut(value, "=")
	if !slices.Contains(genericclioptions.NewKubeTemplatePrintFlags().AllowedFormats(), name) {
		if o.enumFlag.Set(value) != nil {
			return errors.New("must be one of " + o.choices())
		}
		return nil
	}
	if template == "" {
		return errors.New("must be followed by = and its value")
	}
	// A template file becomes an inline template, because the file may be a pipe that can be read only once.
	if inline, isFile := strings.CutSuffix(name, "file"); isFile {
		text, err := os.ReadFile(template)
		if err != nil {
			return err
		}
		const byteOrderMark = "\ufeff" // Editors on Windows add it, and carriage returns too.
		template = strings.ReplaceAll(strings.TrimPrefix(string(text), byteOrderMark), "\r\n", "\n")
		value = strings.TrimSuffix(inline, "-") + "=" + template
	}
	*o.value = format(value)
	_, err := o.value.templatePrinter()
	return err
}

func (f format) templatePrinter() (printers.ResourcePrinter, error) {
	return genericclioptions.NewKubeTemplatePrintFlags().ToPrinter(string(f))
}

// encode prints a document in a format for programs: JSON, YAML, names or a template.
func (a *app) encode(f format, document any) error {
	switch {
	case f == formatYAML:
		return report.YAML(a.Out, document)
	case f == formatName:
		return printNames(a, document)
	case strings.Contains(string(f), "="):
		printer, err := f.templatePrinter()
		if err == nil {
			err = report.Template(a.Out, printer, document)
		}
		if err != nil {
			return fmt.Errorf("the template of --output: %w", err)
		}
		return nil
	}
	return report.JSON(a.Out, document)
}

// printNames prints the objects that a document is about. A list of names cannot say that it is incomplete or that a
// plan is blocked, so printNames warns of both on standard error.
func printNames(a *app, document any) error {
	var refs []cluster.Ref
	var blocked bool
	stepObject := func(step plan.Step) cluster.Ref { return step.Object }
	switch d := document.(type) {
	case overview.Overview:
		refs = lists.Map(d.Nodes, func(n overview.Node) cluster.Ref { return cluster.Nodes.Ref("", n.Name) })
		if d.NodesUnseen != "" {
			a.stderr.Warning("nodes may be missing: " + d.NodesUnseen)
		}
	case *result.Audit:
		refs = lists.Map(d.Findings, func(f finding.Finding) cluster.Ref { return f.Object })
		if len(d.Unchecked) > 0 {
			a.stderr.Warning("objects may be missing, because " + phrase.Count(len(d.Unchecked), "rule") + " could not be checked in full")
		}
	case report.PlanDocument:
		refs = lists.Map(d.Steps, stepObject)
		blocked = d.Blocked
	case *result.OpenShift3Plan:
		refs = lists.Map(d.Steps, stepObject)
		blocked = d.Blocked
	case *runrecord.Record:
		for _, step := range d.Steps {
			if step.Result == runrecord.Done || d.DryRun {
				refs = append(refs, step.Object)
			}
		}
	default:
		return usagef("-o name is for the objects of one cluster: use -o json or -o jsonpath")
	}
	if blocked {
		a.stderr.Warning("the plan is blocked; leave out -o name to see why")
	}
	return report.Names(a.Out, refs)
}

// printAs prints a value with printText, or in a format for programs.
func printAs[T any](a *app, f format, value T, printText func(T) error) error {
	if f.isText() {
		return printText(value)
	}
	return a.encode(f, value)
}
