package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/diff"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/inspect"
	"github.com/infranodes/oc-infra/internal/overview"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/report/htmlpage"
	"github.com/infranodes/oc-infra/internal/report/markdown"
	"github.com/infranodes/oc-infra/internal/result"
)

const diffUsage = "show each change as a diff, and show long lists in full"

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
the subscriptions needed before and after. The command changes nothing. It exits with 1 if the
plan is blocked.

Without a layout or flags, it uses the layout that was last applied. If there is none, it uses the
existing infra nodes. If there are none, it plans three new machines in the workers' zones.`,
		Example: `  # Plan three new infra machines, of the smallest size that is large enough
  oc infra plan

  # Use larger machines, and show every change as a diff
  oc infra plan --instance-type m6i.2xlarge --diff

  # Turn three workers into infra nodes
  oc infra plan --nodes worker-3,worker-4,worker-5

  # Try a layout on a must-gather, without connecting to a cluster
  oc infra plan -f layout.yaml --from must-gather.tar.gz

  # Save the plan with a page for its approvers, and later make only those changes
  oc infra plan -f layout.yaml --out change.json -o markdown > change.md
  oc infra apply --plan change.json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	o.addPlanFlags(cmd)
	o.addFromFlag(cmd)
	cmd.Flags().BoolVar(&o.diff, "diff", false, diffUsage)
	cmd.Flags().StringVar(&o.out, "out", "", "save the plan in `FILE`, for apply --plan")
	o.output.addFlag(cmd, formatHTML, formatMarkdown, formatName)
	return cmd
}

func (o *planOptions) run(a *app, cmd *cobra.Command) error {
	if o.out == stdio {
		return usagef("--out needs a file, because the plan is printed on standard output")
	}
	if err := cmp.Or(o.validate(cmd), o.checkOutput(o.out)); err != nil {
		return err
	}
	c, err := a.read(cmd, o.input)
	if err != nil {
		return err
	}
	return c.runPlan(a, cmd, o)
}

func (st *clusterState) runPlan(a *app, cmd *cobra.Command, o *planOptions) error {
	options := o.options()
	options.Layout = st.givenLayout
	p, err := planner.Make(st.snapshot, options)
	if err != nil {
		return err
	}
	if f, operatorWouldUndo := approval.CheckOperator(p); operatorWouldUndo {
		f.Severity = finding.Warning
		p.Findings = append(p.Findings, plan.Finding{Finding: f})
	}
	shown := a.inspectPlan(p)
	if o.out != "" && !p.Blocked() {
		if shown.Digest, err = savePlan(o.out, p, options); err != nil {
			return err
		}
	}
	shown.Procedure = o.procedure(a, cmd, shown)
	err = a.printPlan(shown, o.output, report.PlanOptions{Diff: o.diff, Hints: o.hints(a, cmd, p)})
	if o.out != "" && p.Blocked() {
		a.stderr.Warning(o.out + " was not written, because the plan is blocked")
	}
	return cmp.Or(err, failIf(p.Blocked()))
}

// savePlan writes a plan to a file, and returns its digest.
func savePlan(path string, p *plan.Plan, options planner.Options) (string, error) {
	file, err := approval.New(p, options)
	if err != nil {
		return "", err
	}
	data, err := file.Marshal()
	if err != nil {
		return "", err
	}
	return file.Digest, writeFile(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// inspectPlan returns a plan for display, with the flags of this run in its commands.
func (a *app) inspectPlan(p *plan.Plan) *result.Plan { return inspect.Plan(a.suggest.plan(p)) }

func (a *app) printPlan(shown *result.Plan, output format, options report.PlanOptions) (err error) {
	if options.Diff && (output == formatHTML || output == formatMarkdown) {
		if shown.Diffs, err = diff.OfSteps(shown.Steps()); err != nil {
			return err
		}
	}
	switch output {
	case formatText:
		return a.stdout.Plan(shown, options)
	case formatHTML:
		return a.stdout.Document(func(w io.Writer) error {
			return htmlpage.Plan(w, shown, overview.Summarize(shown.After, &shown.Layout))
		})
	case formatMarkdown:
		return a.stdout.Document(func(w io.Writer) error { return markdown.Plan(w, shown) })
	}
	if options.Diff {
		a.stderr.Warning("--diff has no effect, because only text, HTML and Markdown show diffs")
	}
	// JSON and YAML contain the body of each write. If the plan was made from a snapshot file, a body may have placeholders.
	doc := report.NewPlanDocument(shown)
	for _, step := range slices.Concat(doc.Steps, doc.Deferred) {
		if masked := redact.FindPlaceholders(step.Body); len(masked) > 0 {
			warning := fmt.Sprintf("the body for %s must not be sent to a cluster, because it hides the real values of %s",
				step.Object, phrase.ShortList(redact.Keys(masked)))
			a.stderr.Warning(warning)
			doc.Warnings = append(doc.Warnings, warning)
		}
	}
	return a.encode(output, doc)
}

func (o *planOptions) hints(a *app, cmd *cobra.Command, p *plan.Plan) []report.Hint {
	if p.Blocked() {
		return blockedHints(p, a.commandLine(cmd, "plan"))
	}
	if p.Next() == nil {
		return nil
	}
	hint := report.Hint{Text: "To apply this plan:", Command: o.applyCommand(a, cmd, p)}
	if len(o.from) > 0 {
		hint.Text = "To apply this plan, log in to the cluster and run:"
	}
	return []report.Hint{hint}
}

// applyCommand returns the command that carries out a plan. It accepts the risks that block the plan.
func (o *planOptions) applyCommand(a *app, cmd *cobra.Command, p *plan.Plan) []string {
	if o.out != "" && !p.Blocked() {
		drop := slices.Concat(layoutFlagNames, []string{"until", "only", "from", "diff"})
		return append(a.commandLine(cmd, "apply", drop...), "--plan", o.out)
	}
	return append(a.commandLine(cmd, "apply", "from", "diff"), report.AcceptFlags(p.Findings)...)
}

// blockedHints says how to continue. If only risks block the plan, it adds the flags that accept them to the command.
func blockedHints(p *plan.Plan, command []string) []report.Hint {
	if blockedDespiteAccept(p) {
		return []report.Hint{{Text: "Nothing was changed. Each finding above comes with its fix."}}
	}
	command = append(command, report.AcceptFlags(p.Findings)...)
	return []report.Hint{{Text: "Nothing was changed. Fix the causes of these risks, or accept the risks with:", Command: command}}
}

// blockedDespiteAccept reports whether a finding that is not a risk blocks the plan. --accept cannot lift such a finding.
func blockedDespiteAccept(p *plan.Plan) bool {
	return slices.ContainsFunc(p.Blockers(), func(f plan.Finding) bool { return !f.Risk })
}
