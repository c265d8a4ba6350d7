package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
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

// format is a value of --output. That of a template includes the template, as in "jsonpath={.nodes}".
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
	// A file is read only once, because it may be a pipe.
	if inline, isFile := strings.CutSuffix(name, "file"); isFile {
		text, err := os.ReadFile(template)
		if err != nil {
			return err
		}
		value = strings.TrimSuffix(inline, "-") + "=" + strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n")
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

// printNames prints the objects that a document is about. Names have no room for what could not be read, so that is a warning.
func printNames(a *app, document any) error {
	var refs []cluster.Ref
	var blocked bool
	stepObject := func(step plan.Step) cluster.Ref { return step.Object }
	switch d := document.(type) {
	case overview.Overview:
		if refs = lists.Map(d.Nodes, func(n overview.Node) cluster.Ref { return cluster.Nodes.Ref("", n.Name) }); d.NodesUnseen != "" {
			a.stderr.Warning("nodes may be missing: " + d.NodesUnseen)
		}
	case *result.Audit:
		if refs = lists.Map(d.Findings, func(f finding.Finding) cluster.Ref { return f.Object }); len(d.Unchecked) > 0 {
			a.stderr.Warning("objects may be missing, because " + phrase.Count(len(d.Unchecked), "rule") + " could not be checked in full")
		}
	case report.PlanDocument:
		refs, blocked = lists.Map(d.Steps, stepObject), d.Blocked
	case *result.OpenShift3Plan:
		refs, blocked = lists.Map(d.Steps, stepObject), d.Blocked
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
	if f == formatText || f == formatWide {
		return printText(value)
	}
	return a.encode(f, value)
}

// newTerminal detects whether a stream is a terminal, and what the terminal supports.
func newTerminal(out io.Writer, program string) report.Terminal {
	t := report.Terminal{Out: out, Program: program}
	if fd, ok := terminalFD(out); ok {
		t.Width, _, _ = term.GetSize(fd)
		t.Interactive = os.Getenv("TERM") != "dumb"
		t.Color = t.Interactive && os.Getenv("NO_COLOR") == ""
	}
	return t
}

// terminalFD returns a stream's file descriptor, and whether the stream is a terminal.
func terminalFD(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	fd := int(file.Fd())
	return fd, term.IsTerminal(fd)
}
