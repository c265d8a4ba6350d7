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
	flags.CountVarP(&f.verbosity, "verbose", "v", "on a terminal, print a line for each write and each finished wait, instead of one for each stage")
	f.output.addFlag(cmd, formatName)
}

// check validates the flags. paths are the command's input files. If one is standard input, no confirmation can be read.
func (f *runFlags) check(a *app, paths ...string) error {
	switch {
	case f.timeout < 0:
		return usagef("--timeout cannot be negative")
	case f.grace <= 0:
		return usagef("--grace must be more than 0")
	case !f.yes && f.dryRun == "" && (!isTerminal(a.In) || slices.Contains(paths, stdio)):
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
	// view says how to print the plan, and so tells a revert or a replacement from an apply.
	view report.PlanOptions
	// planDigest is the digest of the saved plan that limits the run, or "".
	planDigest string
}

// execute reads the cluster, and applies the planner's plan or makes a dry run of it. paths are the command's input files.
func (r *run) execute(in input, paths ...string) error {
	if len(in.from) > 0 && r.dryRun != dryRunClient {
		return usagef("%s needs a live cluster, and cannot work on files; to see what it would do, add --dry-run=client", r.cmd.Name())
	}
	if err := r.check(r.app, paths...); err != nil {
		return err
	}
	if r.dryRun == dryRunClient {
		warnUnused(r.app, r.cmd, "--dry-run=client only shows the plan", "timeout", "grace", "verbose")
		return r.dryRunOnClient(in)
	}
	state, stop, err := r.watch(r.cmd.Context(), in)
	if err != nil {
		return err
	}
	defer stop()
	r.state = state
	p, err := r.showFirstPlan()
	if err != nil {
		return err
	}
	if r.dryRun == dryRunServer {
		return r.dryRunOnServer(p)
	}
	return r.applyPlan(p)
}

// firstPlan plans from the cluster as it was read. It blocks an apply that the operator would undo.
func (r *run) firstPlan() (*plan.Plan, error) {
	p, err := r.planner(r.state.snapshot)
	if err == nil && !r.view.Revert && r.view.Replaces == "" {
		if f, operatorWouldUndo := approval.CheckOperator(p); operatorWouldUndo {
			p.Findings = slices.Insert(p.Findings, 0, plan.Finding{Finding: f, Blocks: true})
		}
	}
	return p, err
}

// isNotCovered reports whether an error means that the run would do more than its saved plan approves.
func isNotCovered(err error) bool {
	_, ok := errors.AsType[*approval.NotCoveredError](err)
	return ok
}

// textOutput returns standard output, or standard error if -o reserves standard output for the run record.
func (r *run) textOutput() report.Terminal {
	if r.output == formatText {
		return r.stdout
	}
	return r.stderr
}

// showFirstPlan makes the first plan and prints it. It returns an error if the plan must not be carried out.
func (r *run) showFirstPlan() (*plan.Plan, error) {
	p, err := r.firstPlan()
	if isNotCovered(err) {
		printError(r.app, err)
		return nil, r.refuse(nil, err)
	}
	if err != nil {
		return nil, err
	}
	view := r.view
	view.Diff = r.diff
	// A killed run may have left the router stuck. That blocks the plan, but the run must start in order to roll the router
	// back.
	blocked := p.Blocked() && (r.dryRun != "" || !p.Next().MayNeedRollback())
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
	// With no phase that only waits, the Runner stops at the blockers and does not try to roll anything back.
	pending := *p
	pending.Phases = slices.DeleteFunc(slices.Clone(p.Phases), func(phase plan.Phase) bool { return len(phase.Steps) == 0 })
	return nil, r.refuse(&pending, nil)
}

// refuse ends a run that must not start, because of a blocked plan or an error. If -o asks for a run record, refuse gets one by
// starting a Runner whose planner returns that plan or error. Such a Runner stops before any write.
func (r *run) refuse(blocked *plan.Plan, cause error) error {
	if r.output == formatText {
		return errFailed
	}
	fixedPlanner := func(*cluster.Snapshot) (*plan.Plan, error) { return blocked, cause }
	record, err := apply.Run(r.cmd.Context(), r.state.config, r.state.cache, fixedPlanner, apply.Options{Timeout: r.timeout, Grace: r.grace})
	if err != nil {
		return err
	}
	record.PlanDigest = r.planDigest
	record.DryRun = r.dryRun != ""
	if err := r.encode(r.output, r.suggest.record(record)); err != nil {
		return err
	}
	return errFailed
}

// applyPlan asks for confirmation, runs the plan that showFirstPlan returned, and prints the outcome.
func (r *run) applyPlan(p *plan.Plan) error {
	if !r.yes && p.Next() != nil {
		if err := r.confirm(p); err != nil {
			return err
		}
	}
	progress := r.stderr.Progress(time.Now)
	progress.Verbose = r.verbosity > 0
	options := apply.Options{Timeout: r.timeout, Grace: r.grace, Progress: progress.Show, Management: r.state.management.restConfig()}
	record, err := apply.Run(r.cmd.Context(), r.state.config, r.state.cache, r.plannerLimitedTo(p), options)
	failed := err != nil || record.Failure != nil
	progress.Stop(failed)
	if err != nil {
		return err
	}
	record.PlanDigest = r.planDigest
	record = r.suggest.record(record)
	if record.Failure != nil {
		err = r.stderr.Failure(record, r.commandLine(r.cmd, r.cmd.Name()))
	} else {
		auditAfter := inspect.Audit(r.state.cache.Snapshot(), inspect.Options{Layout: r.state.givenLayout})
		err = r.textOutput().Outcome(record, auditAfter, r.deferredHints(p))
	}
	if r.output != formatText {
		err = errors.Join(err, r.encode(r.output, record))
	}
	return cmp.Or(err, failIf(record.Failure != nil))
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
