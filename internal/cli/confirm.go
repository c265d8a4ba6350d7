package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/approval"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// heldTo returns the run's planner, held to the plan that was shown however long the user takes over it.
func (r *run) heldTo(shown *plan.Plan) apply.Planner {
	scope := approval.Shown(shown)
	exceeded := scope.Exceeded
	if r.yes && !r.revert {
		// An unattended apply follows the cluster, but takes no machine that it did not announce.
		exceeded = scope.UnlistedRemovals
	}
	return func(s *cluster.Snapshot) (*plan.Plan, error) {
		p, err := r.planner(s)
		if err != nil {
			return nil, err
		}
		if reasons := exceeded(p); len(reasons) > 0 {
			return nil, fmt.Errorf("the cluster has changed, and the plan that you were shown no longer covers the run (%s); run the command again to see the new one",
				strings.Join(reasons, "; "))
		}
		return p, nil
	}
}

// question puts the machines that go before all else.
func question(p *plan.Plan, server string) string {
	text := fmt.Sprintf("Carry out %s on %s?", phrase.Count(len(p.Steps()), "step"), server)
	if len(p.Steps()) == 0 || p.Blocked() {
		text = fmt.Sprintf("Go on with the unfinished run on %s?", server)
	}
	if len(p.Removes) == 0 {
		return text
	}
	var machines []string
	for _, removal := range p.Removes {
		machines = append(machines, removal.Object.Name)
	}
	return fmt.Sprintf("This removes %s: %s. %s", phrase.Count(len(machines), "machine"), phrase.List(machines), text)
}

func (r *run) confirm(p *plan.Plan) error {
	if err := r.stderr.Question(question(p, r.state.config.Host)); err != nil {
		return err
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(r.In).ReadString('\n') // The end of the input is a no.
		answer <- line
	}()
	line := ""
	select {
	case line = <-answer:
	case <-r.cmd.Context().Done():
	}
	if !strings.HasSuffix(line, "\n") {
		fmt.Fprintln(r.ErrOut)
	} else if word := strings.ToLower(strings.TrimSpace(line)); word == "y" || word == "yes" {
		return nil
	}
	fmt.Fprintln(r.ErrOut, "Nothing was changed.")
	return errNo
}
