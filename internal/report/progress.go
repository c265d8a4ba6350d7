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
	// gatePassed is true if the last event was that a gate passed.
	gatePassed  bool
	lastMessage string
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

func (pr *Progress) oneLinePerStage() bool { return pr.spinner.terminal.Interactive && !pr.Verbose }

var pastTense = map[plan.Action]string{plan.Create: "created", plan.Patch: "patched", plan.Evict: "evicted", plan.Delete: "deleted"}

// Show prints an event.
func (pr *Progress) Show(e runrecord.Event) {
	t := pr.spinner.terminal
	phase := phaseName(e.Phase.Stage, e.Phase.Title())
	pr.trackStage(e)
	symbol, message := symbolCaution, plain.span(e.Message)
	switch e.Kind {
	case runrecord.Waiting:
		pr.spinner.setLabel(phase, e.Message)
		if t.Interactive {
			return
		}
		message = faint.span("waiting: " + e.Message)
	case runrecord.Wrote:
		text := pastTense[e.Step.Action] + " " + objectName(e.Step.Object)
		pr.spinner.setLabel(phase, text)
		symbol, message = faint.span("·"), plain.span(text)
	case runrecord.Passed:
		symbol, message = symbolGood, plain.span(cmp.Or(e.Message, "done"))
	case runrecord.RollingBack:
		symbol, message = symbolBad, plain.span("rolling back: "+e.Message)
	case runrecord.Warning:
		message = caution.span("warning: " + e.Message)
	}
	isRoutine := e.Kind != runrecord.RollingBack && e.Kind != runrecord.Warning
	if isRoutine && pr.oneLinePerStage() {
		return
	}
	if phase != "" {
		phase += ": "
	}
	p := t.newPage()
	if t.Interactive {
		p.bullet(0, symbol, accent.span(phase), message)
	} else {
		p.line(plain.span(pr.now().UTC().Format(time.RFC3339)+" "+phase), message)
	}
	pr.spinner.printAbove(p.text.String())
}

// trackStage counts an event for its stage. If the event starts a new stage, it prints the line of the previous stage.
func (pr *Progress) trackStage(e runrecord.Event) {
	stage := e.Phase.Stage
	switch {
	case e.Kind == runrecord.Warning || stage == "":
		return
	case stage == pr.current.stage:
	case e.Kind == runrecord.Passed && slices.Contains(pr.ended, stage):
		return // A later plan may add an already finished phase to a stage whose line has been printed.
	default:
		if pr.current.gatePassed {
			pr.endStage(symbolGood, "")
		} else { // The run has gone back, for example because a node is no longer Ready.
			pr.endStage(symbolItem, "not finished")
		}
		pr.current = stageProgress{stage: stage, began: pr.now()}
		pr.spinner.setLabel(string(stage), "")
	}
	pr.current.gatePassed = e.Kind == runrecord.Passed
	pr.current.lastMessage = e.Message
	if e.Kind == runrecord.Wrote {
		pr.current.writes++
	}
}

// endStage prints the line of the current stage. outcome is "" if the stage finished.
func (pr *Progress) endStage(symbol span, outcome string) {
	if !pr.oneLinePerStage() {
		return
	}
	const column = len(plan.StageConfigPool) + 2
	s := pr.current
	elapsed := pr.now().Sub(s.began).Round(time.Second)
	summary := "nothing to change"
	if s.writes > 0 {
		summary = phrase.Count(s.writes, "write") + " in " + elapsed.String()
	} else if s.stage == plan.StageCheck {
		summary = cmp.Or(s.lastMessage, "done")
	}
	if outcome != "" {
		summary = outcome + " after " + phrase.Count(s.writes, "write")
	}
	p := pr.spinner.terminal.newPage()
	p.wrap(append([]span{symbol, spaces(1)}, padded(accent.span(string(s.stage)), column)...), plain.span(summary))
	pr.spinner.printAbove(p.text.String())
	pr.ended = append(pr.ended, s.stage)
}
