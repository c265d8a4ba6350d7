package plan

import (
	"strings"
	"time"
)

// Phase is a set of steps that may be written together, and the gate that must pass before the next phase starts.
type Phase struct {
	PhaseID
	Steps []Step
	// Gate is meaningful only when the phase has no steps left.
	Gate Gate
	// SettleDelay is how long after the steps the gate may still pass wrongly, because no controller has reacted yet.
	SettleDelay time.Duration
	// RollBackIfStuck is true if users lose service while the gate is stuck, so that the phase must then be undone.
	RollBackIfStuck bool
	// RollbackSteps undo what an earlier run wrote in this phase. They are made from the object's undo record.
	RollbackSteps []Step
}

// PhaseID identifies a phase from one Plan to the next.
type PhaseID struct {
	Stage Stage
	Task  Task
	// Target names the component instance, pool or object that the task is for. It is "" if the task occurs only once.
	Target string
}

// Title returns the phase's name for display, without its stage. It is "" for the main phase of a stage.
func (id PhaseID) Title() string {
	if id.Task == PlaceComponent {
		return id.Target
	}
	return strings.TrimSpace(string(id.Task) + " " + id.Target)
}

// Task is what a phase does.
type Task string

// The tasks.
const (
	// MainTask is the work that a stage is named for.
	MainTask Task = ""
	// PlaceComponent writes or restores the placement of the component instance that Target names.
	PlaceComponent Task = "place"
)
