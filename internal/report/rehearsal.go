package report

import (
	"fmt"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// Rehearsal prints the result of a server-side dry run: the writes that were refused or could not be tried, and a verdict.
func (t Terminal) Rehearsal(record *runrecord.Record, next Hint) error {
	p := t.newPage()
	p.line()
	list := func(title string, symbol span, result runrecord.Result) int {
		steps := lists.Filter(record.Steps, func(s runrecord.StepResult) bool { return s.Result == result })
		if len(steps) > 0 && title != "" {
			p.heading(title)
			for _, same := range lists.GroupBy(steps, func(s runrecord.StepResult) string { return s.Error }) {
				names := lists.Map(same, func(s runrecord.StepResult) string { return string(s.Action) + " " + objectName(s.Object) })
				p.bullet(2, symbol, plain.of(phrase.List(lists.AppendUnique(nil, names...))+":"), faint.of(sentence(same[0].Error)))
			}
		}
		return len(steps)
	}
	counts := fmt.Sprintf("Of %s, the API server accepted %d and refused %d, and %d could not be tried. Nothing was changed.",
		phrase.Count(len(record.Steps), "write"), list("", span{}, runrecord.Accepted),
		list("Refused", symbolBad, runrecord.Refused), list("Not tried", symbolUnknown, runrecord.NotTried))
	p.blankLine()
	if f := record.Failure; f != nil {
		p.bullet(0, symbolBad, bad.of("The dry run failed."), plain.of(counts))
		p.labeled(faint.of("Cause:"), len("Cause: "), plain.of(sentence(f.Cause)))
		p.fix("Next:  ", f.Next)
		return p.flush()
	}
	p.bullet(0, symbolGood, good.of("The dry run passed."), plain.of(record.User+" has every permission."), plain.of(counts))
	if len(record.Steps) > 0 {
		p.hints(next)
	}
	return p.flush()
}

// PublishedPlan prints the plan that the operator has published for approval.
func (t Terminal) PublishedPlan(digest string, steps []plan.Step, evictions []cluster.Ref, removals []plan.Removal, next Hint) error {
	p := t.newPage()
	p.line(bold.of("Plan " + digest))
	addRemovals(p, removals)
	stepList{page: p, showAll: true}.add("Steps", steps)
	p.listSection("Workloads whose pods may be evicted", lists.Map(evictions, cluster.Ref.String))
	p.blankLine()
	p.hints(next)
	return p.flush()
}
