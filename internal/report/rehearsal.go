package report

import (
	"fmt"

	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// Rehearsal prints the result of a server-side dry run: the writes that were refused or could not be tried, and a verdict.
func (t Terminal) Rehearsal(record *runrecord.Record, next Hint) error {
	p := t.newPage()
	p.line()
	stepsWith := func(result runrecord.Result) []runrecord.StepResult {
		return lists.Filter(record.Steps, func(s runrecord.StepResult) bool { return s.Result == result })
	}
	accepted, refused, notTried := stepsWith(runrecord.Accepted), stepsWith(runrecord.Refused), stepsWith(runrecord.NotTried)
	addStepErrors(p, "Refused", symbolBad, refused)
	addStepErrors(p, "Not tried", symbolUnknown, notTried)
	counts := fmt.Sprintf("Of %s, the API server accepted %d and refused %d, and %d could not be tried. Nothing was changed.",
		phrase.Count(len(record.Steps), "write"), len(accepted), len(refused), len(notTried))
	p.blankLine()
	if f := record.Failure; f != nil {
		p.bullet(0, symbolBad, bad.span("The dry run failed."), plain.span(counts))
		p.labeled(faint.span("Cause:"), len("Cause: "), plain.span(sentence(f.Cause)))
		p.fix("Next:  ", f.Next)
		return p.flush()
	}
	p.bullet(0, symbolGood, good.span("The dry run passed."), plain.span(record.User+" has every permission."), plain.span(counts))
	if len(record.Steps) > 0 {
		p.hints(next)
	}
	return p.flush()
}

// addStepErrors lists steps under a heading, with one entry for each error.
func addStepErrors(p *page, title string, symbol span, steps []runrecord.StepResult) {
	if len(steps) > 0 {
		p.heading(title)
	}
	for _, same := range lists.GroupBy(steps, func(s runrecord.StepResult) string { return s.Error }) {
		var writes []string
		for _, step := range same {
			writes = lists.AppendUnique(writes, string(step.Action)+" "+objectName(step.Object))
		}
		p.bullet(2, symbol, plain.span(phrase.List(writes)+":"), faint.span(sentence(same[0].Error)))
	}
}
