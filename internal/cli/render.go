package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/gitops"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/report"
)

// renderFormat is a value of --format.
type renderFormat string

const (
	renderKustomize renderFormat = "kustomize"
	renderACM       renderFormat = "acm"
)

type renderOptions struct {
	planFlags
	out    string
	format renderFormat
	policy gitops.Policy
	output format
	revert bool
}

func (a *app) renderCommand() *cobra.Command {
	o := renderOptions{format: renderKustomize}
	cmd := &cobra.Command{
		Use:   "render",
		Short: "Write the plan as manifests for Argo CD or Advanced Cluster Management",
		Long: `Write the state that a plan leads to as manifests that you can commit to Git. The command changes
no cluster, and replaces or removes only files that it wrote itself. It exits with 1 if the plan
is blocked.

The format kustomize writes a directory for one cluster, to be synced by Argo CD. A sync cannot
change existing nodes or evict pods, so the apply command for those steps is printed. The whole
monitoring configuration is written, with a warning for each key that may hold a credential. An
object that a sync could damage is left out, with a warning that says what to do.

The format acm writes a policy for Advanced Cluster Management. The policy installs the operator
and one layout on many clusters. With -f, this format needs no cluster.`,
		Example: `  # Write three new infra machines and the components' placement for Argo CD
  oc infra render --out clusters/prod/infra

  # Replace those files with the ones that give the components their earlier placement
  oc infra render --revert --out clusters/prod/infra

  # Write a policy for every cluster that has the label infranodes.dev/layout=oc-infra
  oc infra render --format acm -f layout.yaml --image registry.example.com/oc-infra:v1 --out fleet`,
		Annotations: annotatedWith(readsNamespace),
		RunE:        func(cmd *cobra.Command, _ []string) error { return o.run(a, cmd) },
	}
	flags := cmd.Flags()
	flags.StringVar(&o.out, "out", "", "write the files in `DIR`; required")
	_ = cmd.MarkFlagDirname("out")
	enumFlag[renderFormat]{&o.format, []renderFormat{renderKustomize, renderACM}}.add(cmd, "format", "", "write the files as `FORMAT`")
	flags.BoolVar(&o.revert, "revert", false, "write the files that undo a move that was synced from Git")
	o.addPlanFlags(cmd)
	// render refuses --until and --only. They stay declared so that the error can give the reason.
	_ = flags.MarkHidden("until")
	_ = flags.MarkHidden("only")
	o.addFromFlag(cmd)
	flags.StringVar(&o.policy.Image, "image", "", "for acm, run the operator from this `IMAGE`")
	flags.StringVar(&o.policy.Name, "name", gitops.DefaultPolicyName, "for acm, give the policy this `NAME`; -n sets its namespace on the hub cluster")
	o.output.addFlag(cmd)
	return cmd
}

func (o *renderOptions) check(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case o.out == "" || o.out == stdio:
		return usagef("--out must name the directory to write the files in")
	case given("until") || given("only"):
		return usagef("--until and --only are for apply: the files describe the whole layout")
	case o.format != renderACM && (given("image") || given("name")):
		return usagef("--image and --name are for --format acm")
	case o.format != renderACM:
		return forbidTogether(cmd, "revert", "the earlier placement comes from the cluster", "filename", "replicas", "instance-type", "nodes")
	case o.revert:
		return usagef("--revert is for --format kustomize; for a fleet, set deletionPolicy: Revert in the layout, and delete the InfraLayout")
	case given("accept"):
		return usagef("--accept has no effect on the managed clusters: list the risk in the layout, under spec.acceptedRisks")
	}
	if err := o.policy.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

func (o *renderOptions) run(a *app, cmd *cobra.Command) error {
	o.policy.Namespace = cmp.Or(*a.kubeconfig.Namespace, gitops.DefaultPolicyNamespace)
	if err := cmp.Or(o.check(cmd), o.validate(cmd)); err != nil {
		return err
	}
	if o.format != renderACM {
		warnUnused(a, cmd, "only the policy of --format acm has a namespace", "namespace")
	}
	if o.revert {
		warnUnused(a, cmd, "a revert chooses no machine size", append([]string{"prometheus-timeout"}, usageFlagNames...)...)
		o.usage = nil
	}
	if o.format == renderACM && o.layoutFile != "" && len(o.from) == 0 {
		layout, err := o.readLayout(a.In)
		if err != nil {
			return err
		}
		return o.writePolicy(a, cmd, *layout)
	}

	st, err := a.readOpenShift4(cmd, o.input)
	if err != nil {
		return err
	}
	if o.revert {
		return o.writeRevert(a, cmd, st)
	}
	options := o.options()
	options.Layout = st.givenLayout
	// Git is the right place to change an object that a GitOps tool owns, so that risk does not block a render.
	options.Accept = append(options.Accept, gitops.OwnedRisk)
	p, err := planner.Make(st.snapshot, options)
	switch {
	case err != nil:
		return err
	case p.Blocked():
		return o.printBlocked(a, cmd, p)
	case o.format == renderACM:
		return o.writePolicy(a, cmd, *cmp.Or(st.givenLayout, &p.Layout))
	}
	out, err := gitops.Kustomize(p)
	if err != nil {
		return err
	}
	var hints []report.Hint
	for _, pool := range p.Pools {
		if pool.SizeReason != "" {
			hints = append(hints, report.Hint{Text: pool.SizeReason + " " + st.snapshot.Origin().Usage.Describe()})
		}
	}
	return o.write(a, cmd, out, append(hints, o.argoHints(a, out)...)...)
}

func (o *renderOptions) writeRevert(a *app, cmd *cobra.Command, st *clusterState) error {
	p, err := planner.Revert(st.snapshot, planner.RevertOptions{ForGit: true, Accept: o.options().Accept})
	if err != nil {
		return err
	}
	if p.Blocked() {
		return o.printBlocked(a, cmd, p)
	}
	out, err := gitops.Revert(p)
	if err != nil {
		return err
	}
	out.Warnings = slices.Concat(p.Notes, out.Warnings)
	return o.write(a, cmd, out, report.Hint{Text: "Commit " + o.out + " and sync it."})
}

// argoHints say how to prepare Argo CD for the files.
func (o *renderOptions) argoHints(a *app, out *gitops.Output) []report.Hint {
	var hints []report.Hint
	if slices.ContainsFunc(out.Files, func(f gitops.File) bool { return f.Path == gitops.NodePoolsFile }) {
		hints = append(hints, report.Hint{Text: fmt.Sprintf("Apply or sync %s to the management cluster, and wait until the new nodes are Ready.",
			filepath.Join(o.out, gitops.NodePoolsFile))})
	}
	if slices.ContainsFunc(out.Files, func(f gitops.File) bool { return f.Path == gitops.RBACFile }) {
		hints = append(hints, report.Hint{
			Text:    "As a cluster administrator, give the default Argo CD instance the permissions that it lacks:",
			Command: a.suggest.command([]string{a.cli, "apply", "-f", filepath.Join(o.out, gitops.RBACFile)}),
		})
	}
	return append(hints, report.Hint{Text: fmt.Sprintf(
		"Merge %s into the ArgoCD object and %s into the Application. Only then sync %s: without those settings, "+
			"Argo CD removes the fields that oc apply wrote.",
		filepath.Join(o.out, gitops.InstanceFile), filepath.Join(o.out, gitops.ApplicationFile), o.out)})
}

func (o *renderOptions) printBlocked(a *app, cmd *cobra.Command, p *plan.Plan) error {
	hints := blockedHints(p, a.commandLine(cmd, "render"))
	if o.format == renderACM {
		hints = []report.Hint{{Text: "Each finding above comes with its fix. To accept a risk, list it under spec.acceptedRisks."}}
	}
	if err := a.printPlan(a.inspectPlan(withoutCredentials(p)), o.output, report.PlanOptions{Revert: o.revert, Hints: hints}); err != nil {
		return err
	}
	a.stderr.Warning(o.out + " was not written, because the plan is blocked")
	return errFailed
}

// withoutCredentials returns a copy with masked step bodies. Only plan and revert --dry-run print the exact bodies.
func withoutCredentials(p *plan.Plan) *plan.Plan {
	shown := *p
	shown.Deferred = maskedSteps(p.Deferred)
	shown.Phases = slices.Clone(p.Phases)
	for i := range shown.Phases {
		shown.Phases[i].Steps = maskedSteps(shown.Phases[i].Steps)
	}
	return &shown
}

func maskedSteps(steps []plan.Step) []plan.Step {
	masked := append([]plan.Step{}, steps...)
	for i := range masked {
		masked[i].Body = redact.MaskObject(masked[i].Body)
	}
	return masked
}

func (o *renderOptions) writePolicy(a *app, cmd *cobra.Command, layout v1alpha1.InfraLayoutSpec) error {
	out, err := gitops.ACM(layout, o.policy)
	if err != nil {
		return err
	}
	effect := "The layout's mode is Observe, so a cluster only reports how it differs. With mode: Enforce it is changed."
	if layout.Mode == v1alpha1.ModeEnforce {
		effect = "The layout's mode is Enforce, so a cluster is changed as soon as it has the label."
	}
	return o.write(a, cmd, out, report.Hint{
		Text:    fmt.Sprintf("Apply %s to the hub, and label each cluster there. %s", o.out, effect),
		Command: []string{a.cli, "label", "managedcluster", "CLUSTER", gitops.LayoutLabel + "=" + o.policy.Name},
	})
}
