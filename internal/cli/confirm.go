package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// plannerLimitedTo returns a planner that fails if a new plan does more than the plan that was shown. The cluster may change
// while the user reads that plan, and during the run.
func (r *run) plannerLimitedTo(shown *plan.Plan) apply.Planner {
	scope := approval.ScopeOfShown(shown)
	violationsOf := scope.Violations
	if r.yes && !r.view.Revert {
		// An unattended apply adapts to changes in the cluster, but never removes a Machine that it did not list.
		violationsOf = scope.UnlistedRemovals
	}
	return func(s *cluster.Snapshot) (*plan.Plan, error) {
		p, err := r.planner(s)
		if err != nil {
			return nil, err
		}
		if violations := violationsOf(p); len(violations) > 0 {
			return nil, fmt.Errorf("the cluster has changed, and the plan that you were shown no longer covers the run (%s); "+
				"run the command again to see the new plan", strings.Join(violations, "; "))
		}
		return p, nil
	}
}

// confirmationPrompt starts with the Machines that the plan removes, because their removal cannot be undone.
func confirmationPrompt(p *plan.Plan, server string) string {
	text := fmt.Sprintf("Carry out %s on %s?", phrase.Count(len(p.Steps()), "step"), server)
	if len(p.Steps()) == 0 || p.Blocked() {
		text = fmt.Sprintf("Continue the unfinished run on %s?", server)
	}
	if len(p.Removes) == 0 {
		return text
	}
	machines := lists.Map(p.Removes, func(removal plan.Removal) string { return removal.Object.Name })
	return fmt.Sprintf("This removes %s: %s. %s", phrase.Count(len(machines), "machine"), phrase.List(machines), text)
}

func (r *run) confirm(p *plan.Plan) error {
	return askToContinue(r.cmd.Context(), r.app, confirmationPrompt(p, r.state.config.Host))
}

// askToContinue returns errFailed unless the user answers yes.
func askToContinue(ctx context.Context, a *app, question string) error {
	if err := a.stderr.Question(question); err != nil {
		return err
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n') // End of input counts as "no".
		answer <- line
	}()
	line := ""
	select {
	case line = <-answer:
	case <-ctx.Done():
	}
	if !strings.HasSuffix(line, "\n") {
		fmt.Fprintln(a.ErrOut) // The user did not press Enter, so the cursor is still on the line of the question.
	} else if word := strings.ToLower(strings.TrimSpace(line)); word == "y" || word == "yes" {
		return nil
	}
	fmt.Fprintln(a.ErrOut, "Nothing was changed.")
	return errFailed
}
