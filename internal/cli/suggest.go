package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// suggester adds the flags of this run to the commands that it suggests, so that they reach the same cluster as the same
// user, and plan the same layout.
type suggester struct {
	// connection holds kubectl's connection flags, such as --kubeconfig and --context.
	connection []string
	// management holds the flags that name a management cluster. Only oc infra commands accept them.
	management []string
	// layoutFile is -f with its value, and poolFlags are the flags that take the place of a layout file.
	layoutFile, poolFlags []string
	// usage holds the flags for measuring CPU and memory use, on which the default machine size depends.
	usage []string
	// layoutHasNoFile is true if the layout came from a pipe or a saved plan, so that -f cannot name it again.
	layoutHasNoFile bool
	// yes is true if the user gave --yes.
	yes bool
}

func newSuggester(cmd *cobra.Command) suggester {
	argsFor := func(names ...string) []string {
		return flagArgs(cmd, func(name string) bool { return slices.Contains(names, name) })
	}
	kubectlFlags := slices.DeleteFunc(connectionFlags(cmd), func(name string) bool { return slices.Contains(managementFlagNames, name) })
	s := suggester{
		connection:      argsFor(kubectlFlags...),
		management:      argsFor(managementFlagNames...),
		layoutFile:      argsFor("filename"),
		poolFlags:       argsFor("replicas", "instance-type", "nodes"),
		usage:           argsFor(usageFlagNames...),
		layoutHasNoFile: cmd.Flags().Changed("plan"),
		yes:             slices.Contains(argsFor("yes"), "--yes"),
	}
	if len(s.layoutFile) > 0 && isPipe(s.layoutFile[1]) {
		s.layoutFile = nil
		s.layoutHasNoFile = true
	}
	return s
}

// inContext returns the suggester for a member of a fleet.
func (s suggester) inContext(name string) suggester {
	s.connection = slices.Concat(s.connection, []string{"--context", name})
	return s
}

// subcommandOf returns the word after "oc infra", or "" for another command.
func subcommandOf(argv []string) string {
	if len(argv) > 2 && argv[1] == "infra" {
		return argv[2]
	}
	return ""
}

// command returns an oc or oc infra command with the flags of this run.
func (s suggester) command(argv []string) []string {
	if argv[0] != "oc" && argv[0] != "kubectl" {
		return argv
	}
	var flags []string
	subcommand := subcommandOf(argv)
	switch subcommand {
	case "apply", "plan", "render":
		flags = s.layoutFile
		// A suggested command that has its own --nodes describes another pool than this run's flags do.
		if !slices.Contains(argv[:len(argv)-1], "--nodes") {
			flags = slices.Concat(flags, s.poolFlags)
		}
		flags = slices.Concat(flags, s.usage)
	case "audit", "status", "savings":
		flags = s.layoutFile
	}
	if s.yes && slices.Contains([]string{"apply", "revert", "replace"}, subcommand) {
		flags = slices.Concat(flags, []string{"--yes"})
	}
	if subcommand != "" {
		flags = slices.Concat(flags, s.management)
	}
	// A command may end with a flag whose value the user must supply, as in `oc infra plan --out`. That flag stays last.
	end := len(argv)
	if last := argv[end-1]; strings.HasPrefix(last, "--") && !strings.Contains(last, "=") {
		end--
	}
	return slices.Concat(argv[:end], flags, s.connection, argv[end:])
}

// text completes each oc command that a message has between backticks.
func (s suggester) text(message string) string {
	return finding.Advice(message).MapCommands(s.command).String()
}

// fix completes the commands of a fix. If -f cannot name this run's layout, an apply command becomes a manual fix, because it
// would apply another layout as it stands.
func (s suggester) fix(fix finding.Fix) finding.Fix {
	var alternatives finding.Fix
	for _, a := range fix {
		if s.layoutHasNoFile && subcommandOf(a.Command) == "apply" {
			manual := finding.Advice(a.Summary + " Save the layout in a file, and add it to this command with -f:").Run(a.Command...)
			alternatives = append(alternatives, manual...)
		} else {
			alternatives = append(alternatives, a)
		}
	}
	return alternatives.MapCommands(s.command)
}

func (s suggester) findings(findings []finding.Finding) []finding.Finding {
	return lists.Map(findings, func(f finding.Finding) finding.Finding { return f.WithFix(s.fix(f.Fix)) })
}

func (s suggester) planFindings(findings []plan.Finding) []plan.Finding {
	return lists.Map(findings, func(f plan.Finding) plan.Finding {
		f.Finding = f.WithFix(s.fix(f.Fix))
		return f
	})
}

// plan returns a copy of a plan for display, with complete commands in its findings and gates.
func (s suggester) plan(p *plan.Plan) *plan.Plan {
	shown := *p
	shown.Findings = s.planFindings(p.Findings)
	shown.Phases = slices.Clone(p.Phases)
	for i := range shown.Phases {
		shown.Phases[i].Gate.Fix = s.fix(shown.Phases[i].Gate.Fix)
	}
	return &shown
}

// record returns a copy of a run's record, with complete commands in its failure.
func (s suggester) record(r *runrecord.Record) *runrecord.Record {
	if r.Failure == nil {
		return r
	}
	failure := *r.Failure
	failure.Cause = s.text(failure.Cause)
	failure.Next = s.fix(failure.Next)
	failure.Blockers = s.planFindings(failure.Blockers)
	shown := *r
	shown.Failure = &failure
	return &shown
}
