package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a shell completion script",
		Long: `Print a script that sets up shell completion for the command ` + a.cli + `-infra.

To complete "oc infra" too, set up completion for ` + a.cli + ` itself, and put a link to this program on the
PATH under the name ` + a.cli + `_complete-infra.`,
		Example: `  # Set up completion in the current bash session
  source <(oc infra completion bash)

  # Set up completion for the plugin
  ln -s "$(command -v ` + a.cli + `-infra)" ~/.local/bin/` + a.cli + `_complete-infra`,
		Annotations: annotatedWith(needsNoCluster),
		ValidArgs:   []string{"bash", "zsh", "fish", "powershell"},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("completion takes one argument, a shell: bash, zsh, fish or powershell")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root := cmd.Root(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(a.Out, true)
			case "zsh":
				return root.GenZshCompletion(a.Out)
			case "fish":
				return root.GenFishCompletion(a.Out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(a.Out)
			}
			return usagef("there is no completion for %q, only for bash, zsh, fish and powershell", args[0])
		},
	}
}
