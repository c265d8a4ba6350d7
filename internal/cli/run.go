package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/report"
)

// runFlags are those of the commands that change a cluster.
type runFlags struct {
	yes, diff      bool
	timeout, grace time.Duration
	output         format
}

func (f *runFlags) addRunFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask; required when there is no terminal")
	flags.BoolVar(&f.diff, "diff", false, diffUsage)
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "stop a run that takes longer than `DURATION`; 0 means never")
	flags.DurationVar(&f.grace, "grace", apply.DefaultGrace, "stop when a rollout stays stuck, or a new blocker lasts, for `DURATION`")
	f.output.addFlag(cmd)
}

// check takes the paths that the command reads, any of which may use up standard input.
func (f *runFlags) check(a *app, paths ...string) error {
	_, tty := terminalFD(a.In)
	switch {
	case f.timeout < 0:
		return usagef("--timeout cannot be negative")
	case f.grace <= 0:
		return usagef("--grace must be more than 0")
	case !f.yes && (!tty || slices.Contains(paths, stdio)):
		return usagef("there is no terminal on standard input to ask on; add --yes to go ahead without being asked")
	}
	return nil
}

// run is an apply or a revert.
type run struct {
	*app
	runFlags
	cmd     *cobra.Command
	state   *state
	planner apply.Planner
	revert  bool
}

// human is where text goes: standard output, unless that is kept for the record of the run.
func (r *run) human() report.Terminal {
	if r.output == formatText {
		return r.stdout
	}
	return r.stderr
}

// propose makes the first plan and shows it. It returns one that may be carried out.
func (r *run) propose() (*plan.Plan, error) {
	p, err := r.planner(r.state.snapshot)
	if _, refused := errors.AsType[*approval.Refusal](err); refused {
		r.stderr.Error(err)
		return nil, r.refuse(nil, err)
	} else if err != nil {
		return nil, err
	}
	view := report.PlanOptions{Revert: r.revert, Diff: r.diff}
	// A killed run may have left the router stalled. That blocks the plan, and must still be put right.
	blocked := p.Blocked() && !stalled(p)
	switch {
	case blocked && r.cmd.Flags().Changed("plan"):
		view.Hints = []report.Hint{{Text: "Nothing was changed. Mend the findings above, or save a new plan that accepts them."}}
	case blocked:
		view.Hints = unblock(p, r.again(r.cmd, r.cmd.Name()))
	case p.Blocked():
		view.Hints = []report.Hint{{Text: "An earlier run left " + p.Next().Title() + " half moved. Unless it recovers, this run puts it back."}}
	}
	if err := r.human().Plan(p, view); err != nil || !blocked {
		return p, err
	}
	pending := *p
	pending.Phases = slices.DeleteFunc(slices.Clone(p.Phases), func(phase plan.Phase) bool { return len(phase.Steps) == 0 })
	return nil, r.refuse(&pending, nil)
}

func stalled(p *plan.Plan) bool {
	next := p.Next()
	return next != nil && next.RollBackIfStuck && len(next.Steps) == 0
}

// refuse ends a run that must not begin. If its record is wanted, the runner is given the same answer, and stops at it.
func (r *run) refuse(blocked *plan.Plan, cause error) error {
	if r.output == formatText {
		return errNo
	}
	same := func(*cluster.Snapshot) (*plan.Plan, error) { return blocked, cause }
	record, err := apply.Run(r.cmd.Context(), r.state.config, r.state.mirror, same, apply.Options{Timeout: r.timeout, Grace: r.grace})
	if err != nil {
		return err
	}
	if err := r.encode(r.output, record); err != nil {
		return err
	}
	return errNo
}

func (r *run) carryOut(p *plan.Plan) error {
	if !r.yes && p.Next() != nil {
		if err := r.confirm(p); err != nil {
			return err
		}
	}
	progress := r.stderr.Progress(time.Now)
	options := apply.Options{Timeout: r.timeout, Grace: r.grace, Progress: progress.Show}
	record, err := apply.Run(r.cmd.Context(), r.state.config, r.state.mirror, r.heldTo(p), options)
	progress.Stop()
	if err != nil {
		return err
	}
	if record.Failure != nil {
		err = r.stderr.Failure(record, r.again(r.cmd, r.cmd.Name()))
	} else {
		err = r.human().Outcome(record, fleet.AuditOf(r.state.mirror.Snapshot(), fleet.Options{Layout: r.state.given}), r.hints(p))
	}
	if r.output != formatText {
		err = errors.Join(err, r.encode(r.output, record))
	}
	if err == nil && record.Failure != nil {
		return errNo
	}
	return err
}

func (r *run) hints(p *plan.Plan) []report.Hint {
	if r.revert || len(p.Deferred) == 0 {
		return nil
	}
	return []report.Hint{{
		Text:    phrase.Count(len(p.Deferred), "step") + " left for later. To see what remains:",
		Command: r.again(r.cmd, "plan", "until", "only", "plan", "yes", "timeout", "grace"),
	}}
}
