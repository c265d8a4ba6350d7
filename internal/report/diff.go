package report

import (
	"github.com/infranodes/oc-infra/internal/diff"
	"github.com/infranodes/oc-infra/internal/plan"
)

var diffStyles = map[byte]style{'+': good, '-': bad, '@': accent}

func addDiffs(p *page, steps []plan.Step) error {
	diffs, err := diff.OfSteps(steps)
	for _, lines := range diffs {
		oldHeader, newHeader := lines[0], lines[1]
		p.heading(oldHeader)
		p.line(bold.span(newHeader))
		for _, line := range lines[2:] {
			p.line(diffStyles[line[0]].span(line))
		}
	}
	return err
}
