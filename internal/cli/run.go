package cli

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

// runFlags are the flags of the commands that change a cluster.
type runFlags struct {
	yes, diff      bool
	timeout, grace time.Duration
	output         format
}

func (f *runFlags) addRunFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask for confirmation; required when there is no terminal")
	flags.BoolVar(&f.diff, "diff", false, diffUsage)
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "stop a run that takes longer than `DURATION`; 0 means never")
	flags.DurationVar(&f.grace, "grace", apply.DefaultGrace, "stop if a rollout is stuck, or a new finding blocks, for `DURATION`")
	f.output.addFlag(cmd)
}

// check validates the flags. paths are the command's input files. If one is standard input, no confirmation can be read.
func (f *runFlags) check(a *app, paths ...string) error {
	_, tty := terminalFD(a.In)
	switch {
	case f.timeout < 0:
		return usagef("--timeout cannot be negative")
	case f.grace <= 0:
		return usagef("--grace must be more than 0")
	case !f.yes && (!tty || slices.Contains(paths, stdio)):
		return usagef("there is no terminal on standard input to ask for confirmation; add --yes to continue without it")
	}
	return nil
}

// run is one invocation of apply, revert or replace. It shows the plan, asks for confirmation, runs the plan and reports.
type run struct {
	*app
	runFlags
	cmd     *cobra.Command
	state   *clusterState
	planner apply.Planner
	// view says which command the plan is shown for.
	view report.PlanOptions
}

// executeOrShow is execute for the commands that take --dry-run, with which they only print the plan.
func (r *run) executeOrShow(in input, dryRun bool) error {
	name := r.cmd.Name()
	if !dryRun {
		if len(in.from) > 0 {
			return usagef("%s changes a live cluster, and cannot work on files; to see what it would do, add --dry-run", name)
		}
		if err := r.check(r.app); err != nil {
			return err
		}
		return r.execute(in)
	}
	st, err := r.readOpenShift4(r.cmd, in)
	if err != nil {
		return err
	}
	p, err := r.planner(st.snapshot)
	if err != nil {
		return err
	}
	view := r.view
	if view.Diff = r.diff; p.Blocked() {
		view.Hints = blockedHints(p, r.commandLine(r.cmd, name))
	} else if p.Next() != nil {
		view.Hints = []report.Hint{{Text: "To apply this plan:", Command: r.commandLine(r.cmd, name, "dry-run", "from", "diff")}}
	}
	return cmp.Or(r.printPlan(p, r.output, view), failIf(p.Blocked()))
}

// execute reads the live cluster, and carries out the planner's plan unless it is blocked.
func (r *run) execute(in input) error {
	state, stop, err := r.watch(r.cmd.Context(), in)
	if err != nil {
		return err
	}
	defer stop()
	r.state = state
	p, err := r.propose()
	if err != nil {
		return err
	}
	return r.carryOut(p)
}

// textOutput returns standard output, or standard error if -o reserves standard output for the run record.
func (r *run) textOutput() report.Terminal {
	if r.output == formatText {
		return r.stdout
	}
	return r.stderr
}

// propose makes the first plan and prints it. It returns an error if the plan must not be carried out.
func (r *run) propose() (*plan.Plan, error) {
	p, err := r.planner(r.state.snapshot)
	if _, refused := errors.AsType[*approval.NotCoveredError](err); refused {
		r.stderr.Error(err)
		return nil, r.refuse(nil, err)
	} else if err != nil {
		return nil, err
	}
	view := r.view
	view.Diff = r.diff
	// A killed run may have left the router stuck. That blocks the plan, but the run must start in order to roll the router
	// back.
	blocked := p.Blocked() && !p.Next().MayNeedRollback()
	switch {
	case blocked && r.cmd.Flags().Changed("plan"):
		view.Hints = []report.Hint{{Text: "Nothing was changed. Fix the findings above, or save a new plan that accepts them."}}
	case blocked:
		view.Hints = blockedHints(p, r.commandLine(r.cmd, r.cmd.Name()))
	case p.Blocked():
		text := "An earlier run left " + p.Next().Title() + " half moved. Unless it recovers, this run rolls it back."
		view.Hints = []report.Hint{{Text: text}}
	}
	if err := r.textOutput().Plan(inspect.Plan(r.suggest.plan(p)), view); err != nil || !blocked {
		return p, err
	}
	pending := *p
	pending.Phases = slices.DeleteFunc(slices.Clone(p.Phases), func(phase plan.Phase) bool { return len(phase.Steps) == 0 })
	return nil, r.refuse(&pending, nil)
}

// refuse ends a run that must not start. If -o asks for a run record, the record comes from a Runner whose planner returns the
// same blocked plan or error, so that it stops before any write.
func (r *run) refuse(blocked *plan.Plan, cause error) error {
	if r.output == formatText {
		return errFailed
	}
	fixedPlanner := func(*cluster.Snapshot) (*plan.Plan, error) { return blocked, cause }
	record, err := apply.Run(r.cmd.Context(), r.state.config, r.state.cache, fixedPlanner, apply.Options{Timeout: r.timeout, Grace: r.grace})
	if err != nil {
		return err
	}
	if err := r.encode(r.output, r.suggest.record(record)); err != nil {
		return err
	}
	return errFailed
}

// carryOut asks for confirmation, runs the plan that propose returned, and prints the outcome.
func (r *run) carryOut(p *plan.Plan) error {
	if !r.yes && p.Next() != nil {
		if err := r.confirm(p); err != nil {
			return err
		}
	}
	progress := r.stderr.Progress(time.Now)
	options := apply.Options{Timeout: r.timeout, Grace: r.grace, Progress: progress.Show, Management: r.state.management.restConfig()}
	record, err := apply.Run(r.cmd.Context(), r.state.config, r.state.cache, r.plannerLimitedTo(p), options)
	progress.Stop()
	if err != nil {
		return err
	}
	if record = r.suggest.record(record); record.Failure != nil {
		err = r.stderr.Failure(record, r.commandLine(r.cmd, r.cmd.Name()))
	} else {
		err = r.textOutput().Outcome(record, inspect.Audit(r.state.cache.Snapshot(), inspect.Options{Layout: r.state.givenLayout}), r.deferredHints(p))
	}
	if r.output != formatText {
		err = errors.Join(err, r.encode(r.output, record))
	}
	if err == nil && record.Failure != nil {
		return errFailed
	}
	return err
}

// deferredHints returns the command that shows the steps that --until or --only left out.
func (r *run) deferredHints(p *plan.Plan) []report.Hint {
	if r.view.Revert || len(p.Deferred) == 0 {
		return nil
	}
	return []report.Hint{{
		Text:    phrase.Count(len(p.Deferred), "step") + " left for later. To see what remains:",
		Command: r.commandLine(r.cmd, "plan", "until", "only", "plan", "yes", "timeout", "grace"),
	}}
}
