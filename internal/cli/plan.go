package cli

import (
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/report/htmlpage"
)

const diffUsage = "show each change as a diff, and name all that is otherwise only counted"

type planOptions struct {
	planFlags
	diff   bool
	out    string
	output format
}

func (a *app) planCommand() *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what would change, and whether every pod would schedule",
		Long: `Show the steps that lead to a layout, whether every pod would schedule, what could go wrong, and
the subscriptions before and after. It changes nothing, and exits with 1 if the plan is blocked.

With no layout and no flags, it takes the layout that was last applied; or else the infra nodes
that exist; or else three new machines, spread over the workers' zones.`,
		Example: `  # Three new infra machines, like the workers
  oc infra plan

  # Larger ones, with every change as a diff
  oc infra plan --instance-type m6i.2xlarge --diff

  # Turn three workers into infra nodes
  oc infra plan --nodes worker-3,worker-4,worker-5

  # Try a layout on a must-gather, with no cluster at hand
  oc infra plan -f layout.yaml --from must-gather.tar.gz

  # Save the plan for approval, and later do that and no more
  oc infra plan -f layout.yaml --out change.json
  oc infra apply --plan change.json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	o.addPlanFlags(cmd)
	o.addFromFlag(cmd)
	cmd.Flags().BoolVar(&o.diff, "diff", false, diffUsage)
	cmd.Flags().StringVar(&o.out, "out", "", "save the plan in `FILE`, for apply --plan")
	o.output.addFlag(cmd, formatHTML)
	return cmd
}

func (o *planOptions) run(a *app, cmd *cobra.Command) error {
	options, err := o.options(cmd)
	if err != nil {
		return err
	}
	if o.out == stdio {
		return usagef("--out needs a file, because the plan itself goes to standard output")
	}
	if err := o.protect(o.out); err != nil {
		return err
	}
	st, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	if st.openshift3 != nil {
		return a.planOpenShift3(st.openshift3, options, o.output)
	}
	options.Layout = st.given
	p, err := planner.Make(st.snapshot, options)
	if err != nil {
		return err
	}
	if o.out != "" && !p.Blocked() {
		if err := save(o.out, p, options); err != nil {
			return err
		}
	}
	if err := a.printPlan(p, o.output, report.PlanOptions{Diff: o.diff, Hints: o.hints(a, cmd, p)}); err != nil || !p.Blocked() {
		return err
	}
	if o.out != "" {
		a.stderr.Warning(o.out + " was not written, because the plan is blocked")
	}
	return errNo
}

func save(path string, p *plan.Plan, options planner.Options) error {
	file, err := approval.New(p, options)
	if err != nil {
		return err
	}
	data, err := file.Marshal()
	if err != nil {
		return err
	}
	return writeFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func (a *app) printPlan(p *plan.Plan, output format, options report.PlanOptions) error {
	switch output {
	case formatText:
		return a.stdout.Plan(p, options)
	case formatHTML:
		return a.stdout.Document(func(w io.Writer) error { return htmlpage.Plan(w, p) })
	}
	return a.encode(output, report.NewPlanDocument(p))
}

func (o *planOptions) hints(a *app, cmd *cobra.Command, p *plan.Plan) []report.Hint {
	if p.Blocked() {
		return unblock(p, a.again(cmd, "plan"))
	}
	if p.Next() == nil {
		return nil
	}
	hint := report.Hint{Text: "To carry it out:", Command: a.again(cmd, "apply", "from", "diff")}
	if len(o.from) > 0 {
		hint.Text = "To carry it out, log in to the cluster and run:"
	}
	if o.out != "" {
		hint.Command = append(a.again(cmd, "apply", slices.Concat(planFlagNames, []string{"from", "diff", "out"})...), "--plan", o.out)
	}
	return []report.Hint{hint}
}

// unblock gives the command that goes ahead with a blocked plan, if only risks block it.
func unblock(p *plan.Plan, command []string) []report.Hint {
	if slices.ContainsFunc(p.Blockers(), func(f plan.Finding) bool { return !f.Risk }) {
		return []report.Hint{{Text: "Nothing was changed. Each finding above comes with its fix."}}
	}
	return []report.Hint{{Text: "Nothing was changed. Remove these risks or, having read them, accept them:", Command: append(command, report.AcceptFlags(p.Findings)...)}}
}
