// Package report renders results as text for a terminal, as JSON and as YAML. It decides only how they are shown.
package report

import (
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/fatih/color"

	"github.com/infranodes/oc-infra/internal/phrase"
)

// MaxWidth is the column at which text wraps, however wide the terminal is.
const MaxWidth = 100

// Terminal is an output stream and what it supports. For a pipe or a log file, Width, Color and Interactive are zero.
type Terminal struct {
	Out   io.Writer
	Width int
	Color bool
	// Interactive is true if a line can be erased and drawn again.
	Interactive bool
	// Program is what the user types to run this tool, such as "oc infra".
	Program string
	// AddFlags, if set, adds the flags of this run to a suggested command.
	AddFlags func(argv []string) []string
}

// style is a colour or a font weight.
type style color.Attribute

const (
	plain   = style(color.Reset)
	bold    = style(color.Bold)
	faint   = style(color.Faint)
	good    = style(color.FgGreen)
	caution = style(color.FgYellow)
	bad     = style(color.FgRed)
	accent  = style(color.FgCyan)
)

// span is text in one style. A page accepts only spans, so all text from a cluster passes through escapeControls.
type span struct {
	text  string
	style style
}

// span returns text in this style.
func (s style) span(text string) span { return span{escapeControls(text), s} }

// The symbols that start a verdict or a list item.
var (
	symbolGood    = good.span("✓")
	symbolCaution = caution.span("!")
	symbolBad     = bad.span("✗")
	symbolUnknown = caution.span("?")
	symbolItem    = faint.span("-")
)

func (t Terminal) colorize(s span) string {
	if !t.Color || s.style == plain || strings.TrimSpace(s.text) == "" {
		return s.text
	}
	c := color.New(color.Attribute(s.style))
	c.EnableColor()
	return c.Sprint(s.text)
}

// escapeControls puts text on one line and escapes its control characters, so that text from a cluster cannot send escape
// sequences to the terminal.
func escapeControls(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\t':
			b.WriteByte(' ')
		case isControl(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// escapeControlsKeepingLines is escapeControls for text whose newlines and tabs must stay.
func escapeControlsKeepingLines(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r != '\n' && r != '\t' && isControl(r) {
			b.WriteString(escapeControls(string(r)))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func isControl(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// documentControls matches a Windows line ending, or else a control character other than a newline or a tab.
var documentControls = regexp.MustCompile(`\r\n|[^\P{Cc}\n\t]`)

// Document prints HTML, XML or CSV, and escapes the control characters that those formats let through.
func (t Terminal) Document(write func(io.Writer) error) error {
	var document strings.Builder
	if err := write(&document); err != nil {
		return err
	}
	_, err := io.WriteString(t.Out, documentControls.ReplaceAllStringFunc(document.String(), func(control string) string {
		if control == "\r\n" {
			return control
		}
		return escapeControls(control)
	}))
	return err
}

// Error prints an error. Its lines are not wrapped, so that they can be searched for.
func (t Terminal) Error(err error) { t.message(bad.span("error: "), err.Error()) }

// Warning prints a problem that does not stop the command.
func (t Terminal) Warning(text string) { t.message(caution.span("warning: "), text) }

func (t Terminal) message(label span, text string) {
	p := t.newPage()
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		p.line(label, plain.span(line))
		label = spaces(width(label))
	}
	_ = p.flush() // If standard error cannot be written, there is nowhere to report that.
}

// command returns one of this tool's commands, with the flags of this run.
func (t Terminal) command(name string) string {
	argv := append(strings.Fields(t.Program), name)
	if t.AddFlags != nil {
		argv = t.AddFlags(argv)
	}
	return phrase.Command(argv...)
}

// Hint tells the user what to do next.
type Hint struct {
	Text string
	// Command is an optional argv that is shown below the text.
	Command []string
}

// Hints prints hints.
func (t Terminal) Hints(hints ...Hint) error {
	p := t.newPage()
	p.hints(hints...)
	return p.flush()
}
