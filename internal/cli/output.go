package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/infranodes/oc-infra/internal/report"
)

// format is a value of --output.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatYAML     format = "yaml"
	formatHTML     format = "html"
	formatJUnit    format = "junit"
	formatCSV      format = "csv"
	formatMarkdown format = "markdown"
)

// addFlag declares --output, with text, JSON, YAML and any further formats.
func (f *format) addFlag(cmd *cobra.Command, more ...format) {
	*f = formatText
	enumFlag[format]{f, append([]format{formatText, formatJSON, formatYAML}, more...)}.add(cmd, "output", "o", "print as `FORMAT`")
}

// encode prints a document as JSON or YAML.
func (a *app) encode(f format, document any) error {
	if f == formatYAML {
		return report.YAML(a.Out, document)
	}
	return report.JSON(a.Out, document)
}

// printAs prints a value with printText, or as JSON or YAML.
func printAs[T any](a *app, f format, value T, printText func(T) error) error {
	if f == formatText {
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
