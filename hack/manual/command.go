package manual

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// CannotRun lists the commands that no test runs, each with the reason.
var CannotRun = map[string]string{
	"make test": "it runs these tests",
	"make demo": "it starts a lab of its own, to run the plan and apply that lab/manual runs",
	"make push IMAGE=registry.example.com/tools/oc-infra:v1":        "it compiles every dependency again; the tests of hack/release push to a registry",
	"oc apply -f dist/olm/catalogsource.yaml":                       "it needs OLM",
	"oc label managedcluster prod-1 infranodes.dev/layout=oc-infra": "it needs an ACM hub with a managed cluster",
}

// Command is a line of a console block that starts with "$ ", and the output that the page shows under it.
type Command struct {
	// Text is the command without its prompt and its comment.
	Text string

	// line is the whole line as the page has it.
	line string
	// exitCode is N if the line has a comment with "exits with N", and 0 otherwise.
	exitCode int
	output   []string
}

var (
	trailingComment = regexp.MustCompile(` +# .*$`)
	exitComment     = regexp.MustCompile(` # .*exits with (\d)`)
	// offlineCommand matches the oc commands that need no cluster.
	offlineCommand = regexp.MustCompile(`oc infra (.* --(from|fleet) |version|explain( [a-z-]+)?$)`)
	ocCommand      = regexp.MustCompile(`(^|[|&(] *)oc `)
	// lineLimit matches a paragraph of a selection that ends with ":N". See excerpt.
	lineLimit = regexp.MustCompile(`^(.*):(\d+)$`)
)

// Commands returns the commands of a console block.
func (b *Block) Commands() []*Command {
	var commands []*Command
	for _, line := range b.Body {
		if text, ok := strings.CutPrefix(line, "$ "); ok && b.Language == "console" {
			c := &Command{Text: trailingComment.ReplaceAllString(text, ""), line: line}
			if match := exitComment.FindStringSubmatch(text); match != nil {
				c.exitCode, _ = strconv.Atoi(match[1])
			}
			commands = append(commands, c)
		} else if len(commands) > 0 {
			last := commands[len(commands)-1]
			last.output = append(last.output, line)
		}
	}
	return commands
}

// NeedsCluster reports whether any command of the block talks to a cluster.
func (b *Block) NeedsCluster() bool {
	return slices.ContainsFunc(b.Commands(), func(c *Command) bool {
		calls := len(ocCommand.FindAllString(c.Text, -1))
		return calls > 1 || calls == 1 && !offlineCommand.MatchString(c.Text)
	})
}

// excerpt returns the lines of a command's output that a page shows, with "..." for those that it leaves out.
//
// selection lists the paragraphs to show, separated by "; ". Each entry is a regular expression for the start of a line.
// Its paragraph runs from that line to the next empty line, or for at most N lines if the entry ends with ":N". An empty
// selection shows the whole output.
func excerpt(output, selection string) ([]string, error) {
	lines := strings.Split(strings.Trim(output, "\n"), "\n")
	if selection == "" {
		return lines, nil
	}
	var shown []string
	next := 0
	for paragraph := range strings.SplitSeq(selection, "; ") {
		expression := paragraph
		limit := len(lines)
		if match := lineLimit.FindStringSubmatch(paragraph); match != nil {
			expression = match[1]
			limit, _ = strconv.Atoi(match[2])
		}
		pattern, err := regexp.Compile("^(?:" + expression + ")")
		if err != nil {
			return nil, err
		}
		skipped := slices.IndexFunc(lines[next:], pattern.MatchString)
		switch {
		case skipped < 0:
			return nil, fmt.Errorf("no line of the output starts with %q", expression)
		case skipped == 1 && lines[next] == "":
			shown = append(shown, "")
		case skipped > 0:
			shown = append(shown, "...")
		}
		next += skipped
		for next < len(lines) && lines[next] != "" && limit > 0 {
			shown = append(shown, lines[next])
			next++
			limit--
		}
	}
	if next < len(lines) {
		shown = append(shown, "...")
	}
	return shown, nil
}
