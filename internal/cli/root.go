package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:         a.cli + "-infra",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: a.name()},
		Long: `Add infrastructure nodes to an OpenShift cluster, move the router, registry, monitoring and other
components to them, keep applications off them, and audit the result.

Exit codes: 0 for success; 1 for a blocked plan, a failed run or a failed audit; 2 for bad
usage, unreadable input or no connection.`,
		Example: `  # See what would change, and whether every pod would schedule
  oc infra plan

  # Make those changes
  oc infra apply

  # Check that the infra nodes have no problems, and are still exempt from subscriptions
  oc infra audit`,
		Args:              unknownCommand,
		PersistentPreRunE: a.useFlags,
		RunE:              func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		Version:           buildVersion().Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	// Cobra's default --version flag has the shorthand -v, which means verbosity to kubectl users.
	root.Flags().Bool("version", false, "print the version")
	root.SetIn(a.In)
	root.SetOut(a.Out)
	root.SetErr(a.ErrOut)
	root.SetUsageTemplate(usageTemplate)
	root.SetVersionTemplate("oc-infra {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	a.kubeconfig.AddFlags(root.PersistentFlags())
	a.management.add(root.PersistentFlags())
	_ = root.RegisterFlagCompletionFunc("context", a.kubeconfig.completeContexts)

	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	addGroup("Change a cluster:", a.initCommand(), a.planCommand(), a.applyCommand(), a.revertCommand(),
		a.replaceCommand(), a.renderCommand(), a.operatorCommand(), a.approveCommand())
	addGroup("Inspect a cluster:", a.auditCommand(), savingsCommand(a), a.statusCommand(), a.explainCommand(), a.snapshotCommand())
	addGroup("Install the operator:", installCommand(a), uninstallCommand(a))
	addGroup("Other commands:", a.versionCommand(), a.completionCommand())
	root.SetHelpCommandGroupID("Other commands:")

	for _, cmd := range append(root.Commands(), root) {
		cmd.Long = strings.ReplaceAll(cmd.Long, "oc infra", a.name())
		cmd.Example = strings.ReplaceAll(cmd.Example, "oc infra", a.name())
		cmd.Flags().SortFlags = false
		if cmd.Args == nil {
			cmd.Args = noArguments
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
	return root
}

func unknownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	names := lists.Map(root.Commands(), (*cobra.Command).Name)
	return usagef("unknown command %q%s", args[0], phrase.DidYouMean(args[0], names))
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("%s takes only flags, and %q is not one", cmd.Name(), args[0])
	}
	return nil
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
{{- else}}"{{.CommandPath}} COMMAND --help" shows the help for a command.{{end}}
`
