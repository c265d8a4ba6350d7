package inspect

import (
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
)

// outcome is what is kept of a plan, whose predicted cluster is large.
type outcome struct {
	findings []plan.Finding
	obstacle string
	// suspects are the component instances that the obstacle seems to come from. They affect only how many plans are made.
	suspects []string
}

func outcomeOf(p *plan.Plan, err error) outcome {
	o := outcome{obstacle: planObstacle(p, err)}
	if err != nil {
		return o
	}
	o.findings = p.Findings
	for _, ph := range p.Phases {
		if slices.ContainsFunc(p.Findings, func(f plan.Finding) bool { return f.Blocks && f.Component == ph.Target || losesData(f, ph.Steps) }) {
			o.suspects = append(o.suspects, ph.Target)
		}
	}
	return o
}

// planAll returns the outcome of apply for each list of arguments, by those arguments joined with spaces.
//
// Planning is slow on a large cluster, and a part of a plan has no obstacle if that plan has none. So it tries the whole plan
// first, then all the unsuspected components together, and only then each command by itself.
func planAll(commands [][]string, try func(args []string) outcome) map[string]outcome {
	outcomes := map[string]outcome{}
	if len(commands) == 0 {
		return outcomes
	}
	key := func(args []string) string { return strings.Join(args, " ") }
	commands = lists.Map(lists.GroupBy(commands, key), func(same [][]string) []string { return same[0] })
	share := func(o outcome, parts [][]string) {
		for _, args := range parts {
			outcomes[key(args)] = o
		}
	}
	tryEach := func(commands [][]string) {
		commands = lists.Filter(commands, func(args []string) bool {
			_, done := outcomes[key(args)]
			return !done
		})
		for i, o := range sideBySide(commands, try) {
			outcomes[key(commands[i])] = o
		}
	}

	whole := try(nil)
	if outcomes[""] = whole; whole.obstacle == "" {
		share(whole, commands)
		return outcomes
	}
	isUnsuspected := func(args []string) bool {
		return len(args) == 2 && args[0] == "--only" && !slices.Contains(whole.suspects, args[1])
	}
	unsuspected := lists.Filter(commands, isUnsuspected)
	together := slices.Concat(unsuspected...)
	tryEach(append(slices.DeleteFunc(slices.Clone(commands), isUnsuspected), together))
	if o := outcomes[key(together)]; o.obstacle == "" {
		share(o, unsuspected)
	}
	tryEach(unsuspected)
	return outcomes
}

// maxPlansAtOnce bounds memory, because each plan simulates the whole cluster.
const maxPlansAtOnce = 4

func sideBySide(commands [][]string, try func(args []string) outcome) []outcome {
	outcomes := make([]outcome, len(commands))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxPlansAtOnce))
	for i, args := range commands {
		group.Go(func() error {
			outcomes[i] = try(args)
			return nil
		})
	}
	_ = group.Wait() // A plan's error is its obstacle.
	return outcomes
}
