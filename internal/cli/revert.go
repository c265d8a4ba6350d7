package cli

import (
	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/report"
)

type revertOptions struct {
	input
	scopeFlags
	runFlags
	all, force bool
}

func (a *app) revertCommand() *cobra.Command {
	var o revertOptions
	cmd := &cobra.Command{
		Use:   "revert",
		Short: "Restore the components' earlier placement, or undo everything",
		Long: `Restore the placement that the components had before "oc infra apply", from the values recorded on
each object. With --all, also undo the labels, taints, MachineSets, MachineConfigPool and DaemonSet
tolerations. A field that someone has changed since then is left as it is.

Like apply, the command shows its plan and asks for confirmation. It is blocked if the pods would
not schedule. You can interrupt it and run it again.`,
		Example: `  # See what undoing everything would do
  oc infra revert --all --dry-run

  # Move the components back, and keep the infra nodes
  oc infra revert

  # In an emergency, restore the router even if not all its pods will fit
  oc infra revert --only router --force`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "also undo the changes to nodes, MachineSets and everything else")
	o.addScopeFlags(cmd)
	cmd.Flags().BoolVar(&o.force, "force", false, "restore the one component in --only even if some of its pods will not schedule")
	o.addFromFlag(cmd)
	o.addRunFlags(cmd)
	return cmd
}

func (o *revertOptions) run(a *app, cmd *cobra.Command) error {
	options := planner.RevertOptions{All: o.all, Only: splitNames(o.only, ""), Force: o.force, Accept: splitNames(o.accept, "")}
	switch {
	case o.all && len(options.Only) > 0:
		return usagef("--only cannot be used with --all: the infra nodes cannot be removed while components stay on them")
	case o.force && len(options.Only) != 1:
		return usagef("--force is for one component at a time: name it with --only")
	}
	r := run{app: a, runFlags: o.runFlags, cmd: cmd, view: report.PlanOptions{Revert: true}}
	r.planner = func(s *cluster.Snapshot) (*plan.Plan, error) { return planner.Revert(s, options) }
	return r.execute(o.input)
}
