package report

import (
	"fmt"
	"time"

	"github.com/infranodes/oc-infra/internal/filter"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/fleet"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// Progress shows a run as it goes. On a terminal, what it waits for is one line that is redrawn; in a log, each change
// is a line with its time.
type Progress struct {
	terminal Terminal
	activity *Activity
	now      func() time.Time
}

// Progress starts to show a run. The caller must Stop it.
func (t Terminal) Progress(now func() time.Time) *Progress {
	return &Progress{terminal: t, activity: t.Activity(string(plan.StageCheck)), now: now}
}

// Stop ends the display.
func (pr *Progress) Stop() { pr.activity.Stop() }

// Show shows an event.
func (pr *Progress) Show(e runrecord.Event) {
	phase := phaseName(e.Phase.Stage, e.Phase.Title())
	mark, message := markCaution, plain.of(e.Message)
	switch e.Kind {
	case runrecord.Waiting:
		if pr.activity.Relabel(phase, e.Message); pr.terminal.Interactive {
			return
		}
		mark, message = faint.of("…"), faint.of("waiting: "+e.Message)
	case runrecord.Wrote:
		pr.activity.Relabel(phase, "")
		mark, message = faint.of("·"), plain.of(pastTense[e.Step.Action]+" "+object(e.Step.Object))
	case runrecord.Passed:
		if mark = markGood; e.Message == "" {
			message = plain.of("done")
		}
	case runrecord.RollingBack:
		mark, message = markBad, plain.of("putting it back: "+e.Message)
	case runrecord.Warning:
		message = caution.of("warning: " + e.Message)
	}
	if phase != "" {
		phase += ": "
	}
	p := pr.terminal.page()
	if p.Interactive {
		p.bullet(0, mark, accent.of(phase), message)
	} else {
		p.line(plain.of(pr.now().UTC().Format(time.RFC3339)+" "+phase), message)
	}
	pr.activity.above(func() { _ = p.flush() }) // A broken log must not stop a move half-way.
}

var pastTense = map[plan.Action]string{plan.Create: "created", plan.Patch: "patched", plan.Evict: "evicted", plan.Delete: "deleted"}

// Question asks whether to go ahead, and leaves the cursor on its line.
func (t Terminal) Question(text string) error {
	_, err := fmt.Fprint(t.Out, "\n", t.paint(strong.of(text)), " [y/N] ")
	return err
}

// Outcome prints how a run left the cluster: where the components are, and what an audit makes of it.
func (t Terminal) Outcome(record *runrecord.Record, a *fleet.Audit, hints []Hint) error {
	p := t.page()
	p.line()
	p.components(a.Overview)
	p.heading("Audit")
	p.briefFindings(filter.Where(a.Findings, func(f finding.Finding) bool { return f.Severity.AtLeast(finding.Warning) }))
	p.briefUnchecked(a.Unchecked)
	p.prose(2, plain.of(a.Verdict().Phrase()+". Subscriptions: "+totals(a.Subscription.Totals)+"."))
	p.gap()
	if writes := written(record); writes > 0 {
		took := record.FinishedAt.Sub(record.StartedAt).Round(time.Second)
		p.bullet(0, markGood, good.of("Done:"), plain.of(fmt.Sprintf("%s in %s.", phrase.Count(writes, "write"), took)))
	} else {
		p.bullet(0, markGood, good.of("Done:"), plain.of("nothing needed to change."))
	}
	p.hints(hints)
	return p.flush()
}

// Failure prints where and why a run stopped, what is still serving, and how to go on.
func (t Terminal) Failure(record *runrecord.Record, resume []string) error {
	p, f := t.page(), record.Failure
	p.line()
	p.findings(f.Blockers, true)
	p.gap()
	p.bullet(0, markBad, bad.of("Stopped at "+phaseName(f.Stage, f.Name)+":"), plain.of(sentence(f.Cause)))
	left := len(filter.Where(record.Steps, func(s runrecord.StepResult) bool { return s.Result != runrecord.Done && !s.Rollback }))
	p.advice(2, "So far:        ", fmt.Sprintf("%s made, %d to go", phrase.Count(written(record), "write"), left))
	p.advice(2, "Put back:      ", f.Rollback)
	serving := func(up bool) string {
		return phrase.List(each(filter.Where(f.Serving, func(s runrecord.Workload) bool { return s.Ready > 0 == up }), runrecord.Workload.String))
	}
	p.advice(2, "Still serving: ", serving(true))
	p.advice(2, "Not serving:   ", serving(false))
	if len(f.Next) > 0 {
		p.advice(2, "Next:          ", f.Next.String()+"\n"+phrase.Command(resume...))
	}
	return p.flush()
}

func written(record *runrecord.Record) int {
	return len(filter.Where(record.Steps, func(s runrecord.StepResult) bool { return s.Result == runrecord.Done }))
}
