package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/install"
	"github.com/infranodes/oc-infra/internal/phrase"
)

type uninstallOptions struct {
	installFlags
	yes, deleteLayout bool
}

func uninstallCommand(a *app) *cobra.Command {
	var o uninstallOptions
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove the operator, and leave the nodes and components as they are",
		Long: `Remove the guard's admission policy, and then what "oc infra install" created. No pod moves and no
machine is deleted, whatever the layout's deletionPolicy. To undo the move, use "oc infra revert".

The InfraLayout is set to Observe mode and kept, with its CRD, unless you add --delete-layout. The
namespace is kept if it holds anything else. You can interrupt the command and run it again.`,
		Example: `  # See what would be removed
  oc infra uninstall --dry-run

  # Remove everything, and save a copy of it
  oc infra uninstall --delete-layout -o yaml > removed.yaml`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	cmd.Flags().BoolVar(&o.deleteLayout, "delete-layout", false, "also delete the InfraLayout and its CRD")
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "do not ask for confirmation; required when there is no terminal")
	o.add(cmd, "change nothing; with the `MODE` client only list the objects, and with server also have the API server check each deletion")
	return cmd
}

func (o *uninstallOptions) run(a *app, cmd *cobra.Command) error {
	if err := o.check(cmd); err != nil {
		return err
	}
	if !isTerminal(a.In) && !o.yes && o.dryRun == "" {
		return usagef("there is no terminal on standard input to ask for confirmation; add --yes to continue without it")
	}
	cluster, server, err := connectInstaller(a)
	if err != nil {
		return err
	}
	removal, err := cluster.PlanRemoval(cmd.Context(), o.deleteLayout)
	if err == nil && o.dryRun != dryRunClient {
		err = removal.DryRun(cmd.Context())
	}
	if err != nil {
		return failIfRefused(a, err)
	}
	printChange := o.changePrinter(a)
	deletions := removal.Deletions()
	if o.dryRun != "" || len(deletions) == 0 {
		for _, change := range removal.Changes {
			printChange(change)
		}
		if len(deletions) == 0 {
			fmt.Fprintln(o.terminal(a).Out, "There is nothing to remove.")
		}
		return o.printObjects(a, deletions)
	}
	if !o.yes {
		for _, object := range deletions {
			fmt.Fprintln(a.ErrOut, install.Name(object))
		}
		if err := askToContinue(cmd.Context(), a, fmt.Sprintf("Delete %s from %s?", phrase.Count(len(deletions), "object"), server)); err != nil {
			return err
		}
	}
	// The copy is printed first, so that an interruption cannot lose the layout.
	if err := o.printObjects(a, deletions); err != nil {
		return err
	}
	ctx, cancel := o.withTimeout(cmd.Context())
	defer cancel()
	if err := removal.Run(ctx, printChange); err != nil {
		return failAfterWrites(a, cmd, err)
	}
	return nil
}
