package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/planner"
	"github.com/infranodes/oc-infra/internal/report"
	"github.com/infranodes/oc-infra/internal/source/live"
)

func (a *app) approveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "approve [DIGEST]",
		Short: "Approve the plan that the operator has published",
		Long: `Approve the operator's plan, if the InfraLayout has "approval: Manual". Without a digest, the
command shows that plan and approves nothing.

The operator then makes only the changes in that plan. If the cluster changes so that more is
needed, it publishes another plan. The command exits with 1 if the digest is not that of the
current plan.`,
		Example: `  # Read the plan that is waiting
  oc infra approve

  # Approve it
  oc infra approve sha256:5f0c...`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usagef("approve takes one digest")
			}
			return forbidManagement(cmd, "the operator does not use a management cluster")
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.approve,
	}
}

func (a *app) approve(cmd *cobra.Command, args []string) error {
	config, err := a.kubeconfig.restConfig()
	if err != nil {
		return err
	}
	s, err := live.Read(cmd.Context(), config, []cluster.Kind{cluster.InfraLayouts})
	if err != nil {
		return err
	}
	if reason := s.WhyIncomplete(cluster.InfraLayouts, ""); reason != "" {
		return errors.New(reason)
	}
	layout := planner.EnforcedLayout(s)
	var problem string
	switch {
	case layout == nil || layout.Spec.Approval != v1alpha1.ApprovalManual:
		problem = "the cluster has no InfraLayout with mode: Enforce and approval: Manual"
	case layout.Status.ObservedGeneration != layout.Generation:
		problem = "the operator has not planned the latest change to the InfraLayout yet"
	case layout.Status.Plan == nil:
		problem = "no plan is waiting for approval"
	case len(args) == 0:
		return a.showPublished(cmd, layout.Status.Plan)
	case approval.DigestPrefix+strings.TrimPrefix(args[0], approval.DigestPrefix) != layout.Status.Plan.Digest:
		problem = fmt.Sprintf("%s is not the digest of the current plan; run `%s` to read that plan",
			args[0], phrase.Command(a.suggest.command([]string{a.cli, "infra", "approve"})...))
	}
	if problem != "" {
		a.stderr.Error(errors.New("nothing was approved: " + problem))
		return errFailed
	}

	client, err := apply.NewClient(config)
	if err != nil {
		return err
	}
	digest := layout.Status.Plan.Digest
	_, err = apply.LiveWriter{Client: client}.Write(cmd.Context(), s, plan.Step{
		Action: plan.Patch, Object: cluster.InfraLayouts.Ref("", layout.Name),
		Body: map[string]any{"metadata": map[string]any{"annotations": map[string]any{v1alpha1.ApprovedPlanAnnotation: digest}}},
	})
	if err != nil {
		return err
	}
	return a.stdout.Hints(report.Hint{Text: "Approved the plan " + digest + ". To follow the run:",
		Command: a.suggest.command([]string{a.cli, "get", "infralayout", v1alpha1.Name, "--watch"})})
}

func (a *app) showPublished(cmd *cobra.Command, published *v1alpha1.PlanStatus) error {
	file, err := approval.Parse([]byte(published.Content))
	if err != nil {
		return fmt.Errorf("status.plan of the InfraLayout: %w", err)
	}
	hint := report.Hint{Text: "To approve this plan:", Command: append(a.commandLine(cmd, "approve"), published.Digest)}
	if published.Approved {
		hint = report.Hint{Text: "This plan has been approved."}
	}
	return a.stdout.PublishedPlan(published.Digest, file.Steps(), file.Evictions, file.Removes, hint)
}
