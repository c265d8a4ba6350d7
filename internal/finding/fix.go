package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

// Fix says what to do about a finding, in sentences and commands that are shown in order. In JSON it is one string.
type Fix []FixLine

// FixLine holds either text or a command.
type FixLine struct {
	Text string
	// Command is an argv, such as {"oc", "uncordon", "worker-1"}. It is quoted only when it is shown.
	Command []string
}

// Advice returns a Fix that consists of text. It is empty if the text is.
func Advice(text string) Fix {
	if text == "" {
		return nil
	}
	return Fix{{Text: text}}
}

// Advicef is Advice with a format.
func Advicef(format string, args ...any) Fix { return Advice(fmt.Sprintf(format, args...)) }

// Command returns a Fix that consists of one command.
func Command(argv ...string) Fix { return Fix{{Command: argv}} }

// OC returns an oc command on one object, such as "oc -n shop rollout restart deployment/web". It includes the API group
// unless the group is one of the short built-in ones, because other projects may define the same kind.
func OC(verb string, object cluster.Ref, args ...string) Fix {
	command, kind := []string{"oc"}, strings.ToLower(object.Kind)
	if object.Namespace != "" {
		command = append(command, "-n", object.Namespace)
	}
	if group := object.GroupKind().Group; strings.Contains(group, ".") {
		kind += "." + group
	}
	return Command(slices.Concat(command, strings.Fields(verb), []string{kind + "/" + object.Name}, args)...)
}

// Run returns f followed by a command.
func (f Fix) Run(argv ...string) Fix { return f.Then(Command(argv...)) }

// Then returns f followed by another Fix.
func (f Fix) Then(next Fix) Fix { return slices.Concat(f, next) }

// String returns the text, or the command as it is typed into a POSIX shell.
func (l FixLine) String() string {
	if l.Command != nil {
		return phrase.Command(l.Command...)
	}
	return l.Text
}

// String returns the lines of the Fix, separated by newlines.
func (f Fix) String() string {
	lines := lists.Map(f, FixLine.String)
	return strings.Join(lines, "\n")
}

// MarshalText implements encoding.TextMarshaler.
func (f Fix) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler. Commands are read back as text.
func (f *Fix) UnmarshalText(text []byte) error {
	*f = Advice(string(text))
	return nil
}
