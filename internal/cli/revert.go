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
	scope
	runFlags
	all, force, dryRun bool
}

func (a *app) revertCommand() *cobra.Command {
	var o revertOptions
	cmd := &cobra.Command{
		Use:   "revert",
		Short: "Put components, or everything, back as it was",
		Long: `Put components back as they were before "oc infra apply", from what each object records. With
--all, also undo labels, taints, MachineSets, the MachineConfigPool and agents' tolerations. An
edit that someone has made since is kept.

Like apply, it shows its plan and asks first, is blocked if the pods would not schedule, and is
safe to stop and run again.`,
		Example: `  # See what undoing everything would do
  oc infra revert --all --dry-run

  # Move the components back, and keep the infra nodes
  oc infra revert

  # In an emergency, put the router back even if not all its pods will fit
  oc infra revert --only router --force`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	cmd.Flags().BoolVar(&o.all, "all", false, "undo the nodes and everything else too")
	o.addScopeFlags(cmd)
	cmd.Flags().BoolVar(&o.force, "force", false, "put the one component of --only back even if its pods will not all schedule")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "only show the plan")
	o.addFromFlag(cmd)
	o.addRunFlags(cmd)
	return cmd
}

func (o *revertOptions) run(a *app, cmd *cobra.Command) error {
	options := planner.RevertOptions{All: o.all, Only: names(o.only, ""), Force: o.force, Accept: names(o.accept, "")}
	switch {
	case o.all && len(options.Only) > 0:
		return usagef("--only cannot go with --all: the nodes cannot go while components stay on them")
	case o.force && len(options.Only) != 1:
		return usagef("--force is for one component at a time: name it with --only")
	case o.dryRun:
		return o.show(a, cmd, options)
	case hasInventory(o.from):
		return refuseOpenShift3(cmd)
	case len(o.from) > 0:
		return usagef("revert changes a live cluster, and cannot work on files; to see what it would do, add --dry-run")
	}
	if err := o.check(a); err != nil {
		return err
	}
	st, stop, err := a.watch(cmd.Context(), o.input)
	if err != nil {
		return err
	}
	defer stop()

	r := run{app: a, runFlags: o.runFlags, cmd: cmd, state: st, revert: true}
	r.planner = func(s *cluster.Snapshot) (*plan.Plan, error) { return planner.Revert(s, options) }
	p, err := r.propose()
	if err != nil {
		return err
	}
	return r.carryOut(p)
}

func (o *revertOptions) show(a *app, cmd *cobra.Command, options planner.RevertOptions) error {
	st, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	p, err := planner.Revert(st.snapshot, options)
	if err != nil {
		return err
	}
	view := report.PlanOptions{Revert: true, Diff: o.diff}
	if p.Blocked() {
		view.Hints = unblock(p, a.again(cmd, "revert"))
	} else if p.Next() != nil {
		view.Hints = []report.Hint{{Text: "To carry it out:", Command: a.again(cmd, "revert", "dry-run", "from", "diff")}}
	}
	if err := a.printPlan(p, o.output, view); err != nil || !p.Blocked() {
		return err
	}
	return errNo
}
