package cli

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
)

type applyOptions struct {
	planFlags
	runFlags
	savedPlan string
}

func (a *app) applyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Show the plan, ask for confirmation, and apply it",
		Long: `Show the plan, ask for confirmation, and apply it one stage at a time. Each stage waits until its
nodes and pods are ready. The router moves last. Every change records the values that it replaced,
so that "oc infra revert" can restore them.

You can interrupt the command at any time. Run it again to continue. It exits with 1 if the plan
is blocked or the run fails.`,
		Example: `  # Create three infra machines, and move the router, registry and monitoring to them
  oc infra apply

  # Apply a layout in a pipeline, and keep a record of the run
  oc infra apply -f layout.yaml --yes -o json > run.json

  # Spread the move over three change windows
  oc infra apply --until nodes
  oc infra apply --only monitoring,registry
  oc infra apply

  # Check the permissions, and have the API server validate each write, without changing anything
  oc infra apply --dry-run=server

  # Make only the changes in an approved plan, in two windows
  oc infra apply --plan change.json --until nodes
  oc infra apply --plan change.json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	o.addPlanFlags(cmd)
	cmd.Flags().StringVar(&o.savedPlan, "plan", "", "make only the changes in `FILE`, which plan --out saved")
	o.addRunFlags(cmd)
	// --from is declared so that its error can say what to use instead.
	o.addFromFlag(cmd)
	_ = cmd.Flags().MarkHidden("from")
	return cmd
}

func (o *applyOptions) run(a *app, cmd *cobra.Command) error {
	if len(o.from) > 0 && o.dryRun != dryRunClient {
		return usagef("apply changes a live cluster, and cannot work on files; to see what it would do, use plan --from")
	}
	if err := forbidTogether(cmd, "plan", "the saved plan already decides that", layoutFlagNames...); err != nil {
		return err
	}
	err := o.validate(cmd)
	if err != nil {
		return err
	}
	var saved *approval.File
	if o.savedPlan != "" {
		if saved, err = readFile(a.In, o.savedPlan, parsePlan); err != nil {
			return err
		}
		o.layout = saved.Options().Layout
	}
	options := o.options()
	// --until check means a dry run of the whole plan.
	if options.Until == plan.StageCheck {
		o.dryRun = cmp.Or(o.dryRun, dryRunServer)
		options.Until = ""
	}
	r := run{app: a, runFlags: o.runFlags, cmd: cmd}
	if saved != nil {
		r.planDigest = saved.ContentDigest()
	}
	r.planner = func(s *cluster.Snapshot) (*plan.Plan, error) {
		if saved != nil {
			return saved.Plan(s, options.Until, options.Only)
		}
		options.Layout = r.state.givenLayout
		p, err := planner.Make(s, options)
		if err == nil && options.DefaultSizes == nil {
			// Only the first Snapshot has the measured CPU and memory use, so later plans reuse the first plan's sizes.
			options.DefaultSizes = p.DefaultSizes()
		}
		return p, err
	}
	return r.execute(o.input, o.layoutFile, o.savedPlan)
}

func parsePlan(r io.Reader, name string) (*approval.File, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	file, err := approval.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}
