package cli

import (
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
		Short: "Plan, ask, carry the plan out and verify it",
		Long: `Show the plan, ask, and carry it out stage by stage, waiting for each to settle. The router moves
last. Every write records what it replaced, for "oc infra revert".

It is safe to stop at any moment: run it again, and it goes on from where the cluster is. It
exits with 1 if the plan is blocked or the run fails.`,
		Example: `  # Three new infra machines, with the router, registry and monitoring on them
  oc infra apply

  # A layout, from a pipeline, with a record of the run
  oc infra apply -f layout.yaml --yes -o json > run.json

  # Spread a move over change windows
  oc infra apply --until nodes
  oc infra apply --only monitoring,registry
  oc infra apply

  # Do what was approved, and no more
  oc infra apply --plan change.json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	o.addPlanFlags(cmd)
	cmd.Flags().StringVar(&o.savedPlan, "plan", "", "stay within the plan that plan --out saved in `FILE`")
	o.addRunFlags(cmd)
	// It is declared only to be refused with a reason.
	o.addFromFlag(cmd)
	_ = cmd.Flags().MarkHidden("from")
	return cmd
}

func (o *applyOptions) run(a *app, cmd *cobra.Command) error {
	if hasInventory(o.from) {
		return refuseOpenShift3(cmd)
	}
	if len(o.from) > 0 {
		return usagef("apply changes a live cluster, and cannot work on files; to see what it would do, use plan --from")
	}
	if err := exclude(cmd, "plan", "the saved plan says what to do", planFlagNames...); err != nil {
		return err
	}
	options, err := o.options(cmd)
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
	if err := o.check(a, o.layoutFile, o.savedPlan); err != nil {
		return err
	}
	st, stop, err := a.watch(cmd.Context(), o.input)
	if err != nil {
		return err
	}
	defer stop()

	options.Layout = st.given
	r := run{app: a, runFlags: o.runFlags, cmd: cmd, state: st}
	r.planner = func(s *cluster.Snapshot) (*plan.Plan, error) { return planner.Make(s, options) }
	if saved != nil {
		r.planner = saved.Plan
	}
	p, err := r.propose()
	if err != nil {
		return err
	}
	return r.carryOut(p)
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
