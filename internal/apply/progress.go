package apply

import "github.com/infranodes/oc-infra/internal/plan"

// Event is a piece of a run's progress. Its text may come from the cluster.
type Event struct {
	Kind EventKind
	// Stage and Name identify the phase. Name is "" for the check stage.
	Stage plan.Stage
	Name  string
	// Step is set for Wrote.
	Step *plan.Step
	// Message is a clause. For Passed it may be empty.
	Message string
}

// EventKind says what happened.
type EventKind string

// The kinds of Event.
const (
	// Wrote follows each write that the server accepted.
	Wrote EventKind = "wrote"
	// Waiting comes whenever what the run is waiting for changes. Each replaces the one before.
	Waiting EventKind = "waiting"
	// Passed comes once for each phase, when its gate is first passed.
	Passed EventKind = "passed"
	// PuttingBack says why a move is being undone. The run then fails.
	PuttingBack EventKind = "putting-back"
	// Warning is a warning from the API server, or a fault that does not affect the outcome.
	Warning EventKind = "warning"
)

func (r *Runner) emit(e Event) {
	if r.opts.Progress != nil {
		r.opts.Progress(e)
	}
}

func (r *Runner) report(status Status) {
	if status != r.status && status.Message != "" {
		r.emit(Event{Kind: Waiting, Stage: status.Stage, Name: status.Name, Message: status.Message})
	}
	r.status = status
}

// reportPassed reports the phases before next.
func (r *Runner) reportPassed(p *plan.Plan, next *plan.Phase) {
	pass := func(id phaseID, message string) {
		if !r.passed.Has(id) {
			r.passed.Insert(id)
			r.emit(Event{Kind: Passed, Stage: id.stage, Name: id.name, Message: message})
		}
	}
	// A plan leaves out a phase that has nothing left to do or say.
	if last := (phaseID{r.status.Stage, r.status.Name}); last.stage != "" && last.stage != plan.StageCheck && find(p, last) == nil {
		pass(last, "")
	}
	for i := 0; i < len(p.Phases) && &p.Phases[i] != next; i++ {
		pass(idOf(&p.Phases[i]), p.Phases[i].Gate.Message)
	}
}
