package cli

import (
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
	dryRun         dryRun
	// verbosity is a count, so that kubectl's -v=6 is accepted too.
	verbosity int
}

func (f *runFlags) addRunFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask for confirmation; required when there is no terminal")
	f.dryRun.addFlag(cmd)
	flags.BoolVar(&f.diff, "diff", false, diffUsage)
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "stop a run that takes longer than `DURATION`; 0 means never")
	flags.DurationVar(&f.grace, "grace", apply.DefaultGrace, "stop if a rollout is stuck, or a new finding blocks, for `DURATION`")
	flags.CountVarP(&f.verbosity, "verbose", "v", "on a terminal, show each write and each wait that ends, not a line for each stage")
	f.output.addFlag(cmd, formatName)
}

// check validates the flags. paths are the command's input files. If one is standard input, no confirmation can be read.
func (f *runFlags) check(a *app, paths ...string) error {
	_, tty := terminalFD(a.In)
	switch {
	case f.timeout < 0:
		return usagef("--timeout cannot be negative")
	case f.grace <= 0:
		return usagef("--grace must be more than 0")
	case !f.yes && f.dryRun == "" && (!tty || slices.Contains(paths, stdio)):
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
	// planDigest is the digest of the saved plan that the run is held to, or "".
	planDigest string
}

// execute reads the cluster, and carries out, rehearses or shows the planner's plan. paths are the command's input files.
func (r *run) execute(in input, paths ...string) error {
	if len(in.from) > 0 && r.dryRun != dryRunClient {
		return usagef("%s needs a live cluster, and cannot work on files; to see what it would do, add --dry-run=client", r.cmd.Name())
	}
	if err := r.check(r.app, paths...); err != nil {
		return err
	} else if r.dryRun == dryRunClient {
		warnUnused(r.app, r.cmd, "--dry-run=client only shows the plan", "timeout", "grace", "verbose")
		return r.show(in)
	}
	state, stop, err := r.watch(r.cmd.Context(), in)
	if err != nil {
		return err
	}
	defer stop()
	r.state = state
	p, err := r.propose()
	if err != nil {
		return err
	} else if r.dryRun == dryRunServer {
		return r.rehearse(p)
	}
	return r.carryOut(p)
}

// firstPlan plans from the cluster as it was read. It blocks an apply that the operator would undo.
func (r *run) firstPlan() (*plan.Plan, error) {
	p, err := r.planner(r.state.snapshot)
	if err == nil && !r.view.Revert && r.view.Replaces == "" {
		if f, undoes := approval.CheckOperator(p); undoes {
			p.Findings = slices.Insert(p.Findings, 0, plan.Finding{Finding: f, Blocks: true})
		}
	}
	return p, err
}

// unlessNotCovered returns err, unless it says that a saved plan does not cover the run. It then prints err and calls fail.
func (r *run) unlessNotCovered(err error, fail func() error) error {
	if _, refused := errors.AsType[*approval.NotCoveredError](err); !refused {
		return err
	}
	printError(r.app, err)
	return fail()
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
	p, err := r.firstPlan()
	if err != nil {
		return nil, r.unlessNotCovered(err, func() error { return r.refuse(nil, err) })
	}
	view := r.view
	view.Diff = r.diff
	// A killed run may have left the router stuck. That blocks the plan, but the run must start in order to roll the router
	// back.
	blocked := p.Blocked() && (!p.Next().MayNeedRollback() || r.dryRun != "")
	switch {
	case blocked && r.cmd.Flags().Changed("plan"):
		view.Hints = []report.Hint{{Text: "Nothing was changed. Fix the findings above, or save a new plan that accepts them."}}
	case blocked:
		view.Hints = blockedHints(p, r.commandLine(r.cmd, r.cmd.Name()))
	case p.Blocked():
		text := "An earlier run left " + p.Next().Title() + " half moved. Unless it recovers, this run rolls it back."
		view.Hints = []report.Hint{{Text: text}}
	}
	shown := r.inspectPlan(p)
	shown.Digest = r.planDigest
	if err := r.textOutput().Plan(shown, view); err != nil || !blocked {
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
	record.PlanDigest, record.DryRun = r.planDigest, r.dryRun != ""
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
	progress.Verbose = r.verbosity > 0
	options := apply.Options{Timeout: r.timeout, Grace: r.grace, Progress: progress.Show, Management: r.state.management.restConfig()}
	record, err := apply.Run(r.cmd.Context(), r.state.config, r.state.cache, r.plannerLimitedTo(p), options)
	progress.Stop(err != nil || record.Failure != nil)
	if err != nil {
		return err
	}
	record.PlanDigest = r.planDigest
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
	if r.planDigest != "" && (r.cmd.Flags().Changed("until") || r.cmd.Flags().Changed("only")) {
		return []report.Hint{{Text: "To apply the rest of the saved plan:", Command: r.commandLine(r.cmd, "apply", "until", "only")}}
	}
	return []report.Hint{{
		Text:    phrase.Count(len(p.Deferred), "step") + " left for later. To see what remains:",
		Command: r.commandLine(r.cmd, "plan", "until", "only"),
	}}
}
