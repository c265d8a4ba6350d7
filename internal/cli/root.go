package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/phrase"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:         a.host + "-infra",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: a.name()},
		Long: `Give an OpenShift cluster infrastructure nodes, move the router, registry, monitoring and
other components on to them, keep applications off them, and prove that it stays so.

Exit codes: 0 for success; 1 for a blocked plan, a failed run or a failed audit; 2 for bad
usage, unreadable input or no connection.`,
		Example: `  # See what would change, and whether every pod would schedule
  oc infra plan

  # Do it
  oc infra apply

  # Check that the infra nodes are sound, and still free of subscriptions
  oc infra audit`,
		Args:              unknownCommand,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return checkFlags(cmd) },
		RunE:              func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		Version:           buildVersion().Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.Flags().Bool("version", false, "print the version") // Cobra's own takes -v, which kubectl users know as verbosity.
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	root.SetUsageTemplate(usageTemplate)
	root.SetVersionTemplate("oc-infra {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	a.addConnectionFlags(root)

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Change a cluster:", a.initCommand(), a.planCommand(), a.applyCommand(), a.revertCommand(), a.renderCommand(), a.operatorCommand())
	group("Inspect a cluster:", a.auditCommand(), a.statusCommand(), a.explainCommand(), a.snapshotCommand())
	group("Other commands:", a.versionCommand(), a.completionCommand())
	root.SetHelpCommandGroupID("Other commands:")

	for _, cmd := range append(root.Commands(), root) {
		cmd.Long = strings.ReplaceAll(cmd.Long, "oc infra", a.name())
		cmd.Example = strings.ReplaceAll(cmd.Example, "oc infra", a.name())
		cmd.Flags().SortFlags = false
		if cmd.Args == nil {
			cmd.Args, cmd.ValidArgsFunction = noArguments, cobra.NoFileCompletions
		}
	}
	return root
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	return usagef("unknown command %q%s", args[0], suggestion(args[0], names))
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%s takes only flags, and %q is not one", cmd.Name(), args[0])
	}
	return nil
}

// suggestion ends a message about a mistyped word, if one of the known words is close to it.
func suggestion(word string, known []string) string {
	if near := phrase.Suggest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// usageTemplate keeps kubectl's many connection flags out of each command's help, as kubectl does.
const usageTemplate = `Usage:
  {{if .HasAvailableSubCommands}}{{.CommandPath}} COMMAND [flags]{{else}}{{.UseLine}}{{end}}
{{- range $group := .Groups}}

{{.Title}}
{{- range $.Commands}}{{if eq .GroupID $group.ID}}
  {{rpad .Name .NamePadding}} {{.Short}}
{{- end}}{{end}}{{end}}
{{- if .HasExample}}

Examples:
{{.Example}}
{{- end}}

{{if .HasParent}}Flags:{{else}}Flags, for every command:{{end}}
{{.LocalFlags.FlagUsagesWrapped 100 | trimTrailingWhitespaces}}

{{if .HasParent}}Connection flags such as --kubeconfig and --context are listed by "{{.Root.CommandPath}} --help".
{{- else}}"{{.CommandPath}} COMMAND --help" says more about a command.{{end}}
`
