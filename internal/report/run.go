package report

import (
	"fmt"
	"time"

	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/result"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// Question asks for confirmation, and leaves the cursor on the same line.
func (t Terminal) Question(text string) error {
	_, err := fmt.Fprint(t.Out, "\n", t.colorize(bold.span(text)), " [y/N] ")
	return err
}

// Outcome prints the result of a successful run: where the components run now, and a summary of the cluster's audit.
func (t Terminal) Outcome(record *runrecord.Record, a *result.Audit, hints []Hint) error {
	p := t.newPage()
	summary := "nothing needed to change."
	if writes := countWrites(record); writes > 0 {
		summary = fmt.Sprintf("%s in %s.", phrase.Count(writes, "write"), record.FinishedAt.Sub(record.StartedAt).Round(time.Second))
	}
	p.line()
	addComponents(p, a.Overview)
	p.heading("Audit")
	addAuditSummary(p, a)
	p.paragraph(2, plain.span(fmt.Sprintf("%s. Subscriptions: %s.", a.Verdict(), describeTotals(a.Subscription.Totals))))
	p.blankLine()
	p.bullet(0, symbolGood, good.span("Done:"), plain.span(summary))
	p.hints(hints...)
	return p.flush()
}

// Failure prints where and why a run stopped, which components are still serving, and the command that resumes the run.
func (t Terminal) Failure(record *runrecord.Record, resume []string) error {
	p := t.newPage()
	f := record.Failure
	p.line()
	addAllFindings(p, f.Blockers)
	p.blankLine()
	p.bullet(0, symbolBad, bad.span("Stopped at "+phaseName(f.Stage, f.Name)+":"), plain.span(sentence(f.Cause)))
	remaining := lists.Count(record.Steps, func(s runrecord.StepResult) bool { return s.Result != runrecord.Done && !s.Rollback })
	var serving, notServing []string
	for _, workload := range f.Serving {
		if workload.Ready > 0 {
			serving = append(serving, workload.String())
		} else {
			notServing = append(notServing, workload.String())
		}
	}
	p.fix("So far:        ", finding.Advicef("%s made, %d to go", phrase.Count(countWrites(record), "write"), remaining))
	p.fix("Rollback:      ", finding.Advice(f.Rollback))
	p.fix("Still serving: ", finding.Advice(phrase.List(serving)))
	p.fix("Not serving:   ", finding.Advice(phrase.List(notServing)))
	if len(f.Next) > 0 {
		p.fix("Next:          ", f.Next.Run(resume...))
	}
	return p.flush()
}

func countWrites(record *runrecord.Record) int {
	return lists.Count(record.Steps, func(s runrecord.StepResult) bool { return s.Result == runrecord.Done })
}
