package report

import (
	"github.com/infranodes/oc-infra/internal/diff"
	"github.com/infranodes/oc-infra/internal/plan"
)

var diffStyles = map[byte]style{'+': good, '-': bad, '@': accent}

func addDiffs(p *page, steps []plan.Step) error {
	diffs, err := diff.OfSteps(steps)
	for _, lines := range diffs {
		p.heading(lines[0])
		p.line(bold.of(lines[1]))
		for _, line := range lines[2:] {
			p.line(diffStyles[line[0]].of(line))
		}
	}
	return err
}
