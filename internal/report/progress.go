package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// Progress shows the events of a run. On a terminal, each stage is one line, which is redrawn until the stage ends. In a log,
// every event is a line with a timestamp.
type Progress struct {
	// Verbose shows each write and each gate on a terminal too. It must be set before the first event.
	Verbose bool
	spinner *Spinner
	now     func() time.Time
	current stageProgress
	ended   []plan.Stage
}

// stageProgress is what has happened in a stage so far.
type stageProgress struct {
	stage  plan.Stage
	began  time.Time
	writes int
	// passed is true if the last event was that a gate passed, and message is that gate's.
	passed  bool
	message string
}

// Progress starts to show a run. The caller must Stop it.
func (t Terminal) Progress(now func() time.Time) *Progress {
	pr := &Progress{spinner: t.Spinner(string(plan.StageCheck)), now: now}
	pr.current = stageProgress{stage: plan.StageCheck, began: now()}
	return pr
}

// Stop ends the display. If the run has failed, the line of its last stage says so.
func (pr *Progress) Stop(failed bool) {
	pr.spinner.Stop()
	if failed {
		pr.endStage(symbolBad, "stopped")
	} else {
		pr.endStage(symbolGood, "")
	}
}

func (pr *Progress) byStage() bool { return pr.spinner.terminal.Interactive && !pr.Verbose }

var pastTense = map[plan.Action]string{plan.Create: "created", plan.Patch: "patched", plan.Evict: "evicted", plan.Delete: "deleted"}

// Show prints an event.
func (pr *Progress) Show(e runrecord.Event) {
	t, phase := pr.spinner.terminal, phaseName(e.Phase.Stage, e.Phase.Title())
	pr.follow(e)
	symbol, message, isRoutine := symbolCaution, plain.of(e.Message), true
	switch e.Kind {
	case runrecord.Waiting:
		if pr.spinner.setLabel(phase, e.Message); t.Interactive {
			return
		}
		message = faint.of("waiting: " + e.Message)
	case runrecord.Wrote:
		text := pastTense[e.Step.Action] + " " + objectName(e.Step.Object)
		pr.spinner.setLabel(phase, text)
		symbol, message = faint.of("·"), plain.of(text)
	case runrecord.Passed:
		symbol, message = symbolGood, plain.of(cmp.Or(e.Message, "done"))
	case runrecord.RollingBack:
		symbol, message, isRoutine = symbolBad, plain.of("rolling back: "+e.Message), false
	case runrecord.Warning:
		message, isRoutine = caution.of("warning: "+e.Message), false
	}
	if isRoutine && pr.byStage() {
		return
	}
	if phase != "" {
		phase += ": "
	}
	p := t.newPage()
	if t.Interactive {
		p.bullet(0, symbol, accent.of(phase), message)
	} else {
		p.line(plain.of(pr.now().UTC().Format(time.RFC3339)+" "+phase), message)
	}
	pr.spinner.printAbove(p.text.String())
}

// follow counts an event for its stage, and ends the line of the stage before it.
func (pr *Progress) follow(e runrecord.Event) {
	stage := e.Phase.Stage
	switch {
	case e.Kind == runrecord.Warning || stage == "":
		return
	case stage == pr.current.stage:
	case e.Kind == runrecord.Passed && slices.Contains(pr.ended, stage):
		return // A new plan may have a finished phase that the first plan did not.
	default:
		if pr.current.passed {
			pr.endStage(symbolGood, "")
		} else { // The run has gone back, for example because a node is no longer Ready.
			pr.endStage(symbolItem, "not finished")
		}
		pr.current = stageProgress{stage: stage, began: pr.now()}
		pr.spinner.setLabel(string(stage), "")
	}
	if pr.current.passed, pr.current.message = e.Kind == runrecord.Passed, e.Message; e.Kind == runrecord.Wrote {
		pr.current.writes++
	}
}

func (pr *Progress) endStage(symbol span, outcome string) {
	if !pr.byStage() {
		return
	}
	const column = len(plan.StageConfigPool) + 2
	s, summary := pr.current, "nothing to change"
	if elapsed := pr.now().Sub(s.began).Round(time.Second).String(); s.writes > 0 {
		summary = phrase.Count(s.writes, "write") + " in " + elapsed
	} else if s.stage == plan.StageCheck {
		summary = cmp.Or(s.message, "done")
	}
	if outcome != "" {
		summary = outcome + " after " + phrase.Count(s.writes, "write")
	}
	p := pr.spinner.terminal.newPage()
	p.wrap(append([]span{symbol, spaces(1)}, padded(accent.of(string(s.stage)), column)...), plain.of(summary))
	pr.spinner.printAbove(p.text.String())
	pr.ended = append(pr.ended, s.stage)
}
