package finding

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Fix lists the alternative ways of dealing with a problem, the best first. In JSON it is one string.
type Fix []Alternative

// Alternative is one way of dealing with a problem. It is manual if it has no Command.
type Alternative struct {
	// Summary is the Lines, joined with newlines.
	Summary string `json:"summary"`
	// Command is an argv for oc or oc infra that resolves the finding by itself.
	Command []string `json:"command,omitempty"`
	// Lines are the text and the commands of the Summary. The commands are kept apart from the text, so that the CLI can
	// add connection flags to them and can print them without wrapping.
	Lines []FixLine `json:"-"`
}

// FixLine holds either text or a command.
type FixLine struct {
	Text string
	// Command is an argv, such as {"oc", "uncordon", "worker-1"}. It is quoted only when it is shown.
	Command []string
}

func manual(lines ...FixLine) Fix {
	if len(lines) == 0 {
		return nil
	}
	return Fix{{Summary: joinLines(lines), Lines: lines}}
}

func joinLines(lines []FixLine) string { return strings.Join(lists.Map(lines, FixLine.String), "\n") }

// Advice returns a manual alternative that consists of text. For an empty text, it returns nil.
func Advice(text string) Fix {
	if text == "" {
		return nil
	}
	return manual(FixLine{Text: text})
}

// Advicef is Advice with a format.
func Advicef(format string, args ...any) Fix { return Advice(fmt.Sprintf(format, args...)) }

// Command returns a manual alternative that consists of one command.
func Command(argv ...string) Fix { return manual(FixLine{Command: argv}) }

// OC returns an oc command on one object, such as "oc -n shop rollout restart deployment/web". It includes the API group
// unless the group is one of the short built-in ones, because other projects may define the same kind.
func OC(verb string, object cluster.Ref, args ...string) Fix {
	command := []string{"oc"}
	if object.Namespace != "" {
		command = append(command, "-n", object.Namespace)
	}
	return Command(slices.Concat(command, strings.Fields(verb), []string{TypeAndName(object)}, args)...)
}

// TypeAndName returns an object in the form TYPE/NAME that oc takes.
func TypeAndName(object cluster.Ref) string {
	kind := strings.ToLower(object.Kind)
	if group := object.GroupKind().Group; strings.Contains(group, ".") {
		kind += "." + group
	}
	return kind + "/" + object.Name
}

// Resolve returns an alternative whose command resolves the finding by itself, needs no decision and loses no data. The
// summary is a sentence, and the command comes from Command or OC. If command is not exactly one command, Resolve returns
// a manual alternative instead.
func Resolve(summary string, command Fix) Fix {
	lines := command.Lines()
	if len(lines) != 1 || lines[0].Command == nil {
		return Advice(summary).Then(command)
	}
	return Fix{{Summary: summary, Command: lines[0].Command, Lines: []FixLine{{Text: summary}}}}
}

// Or returns f followed by other alternatives, which are less preferred.
func (f Fix) Or(other Fix) Fix { return slices.Concat(f, other) }

// Run returns one manual alternative: f followed by a command.
func (f Fix) Run(argv ...string) Fix { return f.Then(Command(argv...)) }

// Then returns one manual alternative: f followed by another Fix.
func (f Fix) Then(next Fix) Fix { return manual(slices.Concat(f.Lines(), next.Lines())...) }

// Manual makes every alternative manual, by moving its Command to the end of its summary.
func (f Fix) Manual() Fix {
	return lists.FlatMap(f, func(a Alternative) []Alternative { return manual(Fix{a}.Lines()...) })
}

// Steps returns the Lines of the summary. An Alternative that was read from JSON has only the Summary.
func (a Alternative) Steps() []FixLine {
	if a.Lines == nil {
		return []FixLine{{Text: a.Summary}}
	}
	return a.Lines
}

// Lines returns every alternative with its command, as one sequence.
func (f Fix) Lines() (lines []FixLine) {
	for i, a := range f {
		steps := slices.Clone(a.Steps())
		if i > 0 {
			// Later alternatives start with "Or:", which needs a line of its own before a command.
			if steps[0].Command != nil {
				steps = slices.Insert(steps, 0, FixLine{})
			}
			steps[0].Text = strings.TrimSpace("Or: " + steps[0].Text)
		}
		lines = append(lines, steps...)
		if a.Command != nil {
			lines = append(lines, FixLine{Command: a.Command})
		}
	}
	return lines
}

// inlineCommand matches a command between backticks in a sentence. Its arguments must not need shell quoting, because
// MapCommands splits it at spaces.
var inlineCommand = regexp.MustCompile("`oc [^`]+`")

// MapCommands returns a copy in which change has replaced every command, including those between backticks in a sentence.
func (f Fix) MapCommands(change func(argv []string) []string) Fix {
	changeLine := func(l FixLine) FixLine {
		if l.Command != nil {
			return FixLine{Command: change(l.Command)}
		}
		return FixLine{Text: inlineCommand.ReplaceAllStringFunc(l.Text, func(quoted string) string {
			argv := strings.Fields(strings.Trim(quoted, "`"))
			return "`" + phrase.Command(change(argv)...) + "`"
		})}
	}
	return lists.Map(f, func(a Alternative) Alternative {
		changed := manual(lists.Map(a.Steps(), changeLine)...)[0]
		if a.Command != nil {
			changed.Command = change(a.Command)
		}
		return changed
	})
}

// String returns the text, or the command as it is typed into a POSIX shell.
func (l FixLine) String() string {
	if l.Command != nil {
		return phrase.Command(l.Command...)
	}
	return l.Text
}

// String returns every alternative, with each command on a line of its own.
func (f Fix) String() string { return joinLines(f.Lines()) }

// MarshalText implements encoding.TextMarshaler.
func (f Fix) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. The text is read back as one manual alternative.
func (f *Fix) UnmarshalText(text []byte) error {
	*f = Advice(string(text))
	return nil
}
