package inspect

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
)

// outcome is the part of a plan that decides whether its apply command can be offered as a fix. The Plan itself is not kept,
// because its predicted cluster takes much memory.
type outcome struct {
	findings []plan.Finding
	// obstacle says why a person must read the plan before it is applied, or is "".
	obstacle string
	// likelyCauses names the component instances that the obstacle seems to come from. A wrong guess only costs more plans.
	likelyCauses []string
}

func outcomeOf(p *plan.Plan, err error) outcome {
	o := outcome{obstacle: planObstacle(p, err)}
	if err != nil {
		return o
	}
	o.findings = p.Findings
	for _, ph := range p.Phases {
		if slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Blocks && f.Component == ph.Target || losesData(f, ph.Steps) }) {
			o.likelyCauses = append(o.likelyCauses, ph.Target)
		}
	}
	return o
}

// whyNotAFixFor says why applying the plan cannot be offered as the fix for a finding, or returns "".
func (o outcome) whyNotAFixFor(f finding.Finding) string {
	remains := slices.ContainsFunc(o.findings, func(after plan.Finding) bool { return after.Rule == f.Rule && after.Object == f.Object })
	if o.obstacle == "" && remains {
		return "Applying the layout as it is would not resolve this finding."
	}
	return o.obstacle
}

// A planFunc plans oc infra apply with the given arguments.
type planFunc func(args []string) outcome

func commandKey(args []string) string { return strings.Join(args, " ") }

// planAll returns the outcome of each apply command, by its commandKey. A command is given as its arguments.
//
// Planning is slow on a large cluster, so planAll makes few plans. If a plan has no obstacle, neither has a command that applies
// only a part of it. planAll therefore makes the whole plan first. If that has an obstacle, it makes one plan for all the
// components that are not its likely causes. It plans a command by itself only if neither of those plans covers it.
func planAll(commands [][]string, makePlan planFunc) map[string]outcome {
	outcomes := map[string]outcome{}
	if len(commands) == 0 {
		return outcomes
	}
	commands = lists.Map(lists.GroupBy(commands, commandKey), func(same [][]string) []string { return same[0] })
	setOutcome := func(commands [][]string, o outcome) {
		for _, args := range commands {
			outcomes[commandKey(args)] = o
		}
	}
	planMissing := func(commands [][]string) {
		missing := lists.Filter(commands, func(args []string) bool {
			_, planned := outcomes[commandKey(args)]
			return !planned
		})
		for i, o := range planInParallel(missing, makePlan) {
			outcomes[commandKey(missing[i])] = o
		}
	}

	whole := makePlan(nil)
	outcomes[commandKey(nil)] = whole
	if whole.obstacle == "" {
		setOutcome(commands, whole)
		return outcomes
	}
	isLikelyFine := func(args []string) bool {
		return len(args) == 2 && args[0] == "--only" && !slices.Contains(whole.likelyCauses, args[1])
	}
	likelyFine := lists.Filter(commands, isLikelyFine)
	combined := slices.Concat(likelyFine...)
	planMissing(append(slices.DeleteFunc(commands, isLikelyFine), combined))
	if o := outcomes[commandKey(combined)]; o.obstacle == "" {
		setOutcome(likelyFine, o)
	}
	planMissing(likelyFine)
	return outcomes
}

// maxPlansAtOnce bounds memory, because each plan simulates the whole cluster.
const maxPlansAtOnce = 4

func planInParallel(commands [][]string, makePlan planFunc) []outcome {
	outcomes := make([]outcome, len(commands))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxPlansAtOnce))
	for i, args := range commands {
		group.Go(func() error {
			outcomes[i] = makePlan(args)
			return nil
		})
	}
	_ = group.Wait() // No function returns an error: a planning error is reported as the outcome's obstacle.
	return outcomes
}
