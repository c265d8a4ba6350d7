package apply

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// progressReporter sends a run's Events, without repeating what it has already reported.
type progressReporter struct {
	emit func(runrecord.Event)
	// phase is the phase that the run is working on, and waitingFor is the message of the last Status.
	phase      plan.PhaseID
	waitingFor string
	// passed has the phases for which a Passed event has been sent.
	passed sets.Set[plan.PhaseID]
}

func newProgressReporter(emit func(runrecord.Event)) *progressReporter {
	if emit == nil {
		emit = func(runrecord.Event) {}
	}
	return &progressReporter{emit: emit, phase: checkPhase, passed: sets.New[plan.PhaseID]()}
}

func (r *progressReporter) warn(phase plan.PhaseID, message string) {
	r.emit(runrecord.Event{Kind: runrecord.Warning, Phase: phase, Message: message})
}

func (r *progressReporter) reportStatus(status Status) {
	if status.Message != "" && (status.Phase != r.phase || status.Message != r.waitingFor) {
		r.emit(runrecord.Event{Kind: runrecord.Waiting, Phase: status.Phase, Message: status.Message})
	}
	r.phase = status.Phase
	r.waitingFor = status.Message
}

// reportPassedPhases reports the phases that come before the plan's next phase.
func (r *progressReporter) reportPassedPhases(p *plan.Plan) {
	report := func(id plan.PhaseID, message string) {
		if !r.passed.Has(id) {
			r.passed.Insert(id)
			r.emit(runrecord.Event{Kind: runrecord.Passed, Phase: id, Message: message})
		}
	}
	// A plan may omit a finished phase, so the current phase has passed if the new plan no longer has it.
	if r.phase.Stage != "" && r.phase.Stage != plan.StageCheck && p.Phase(r.phase) == nil {
		report(r.phase, "")
	}
	next := p.Next()
	for i := range p.Phases {
		phase := &p.Phases[i]
		if phase == next {
			break
		}
		report(phase.PhaseID, phase.Gate.Message)
	}
}
