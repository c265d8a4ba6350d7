package plan

import "github.com/infranodes/oc-infra/internal/finding"

// Gate says how far the cluster has come after a phase's steps. The zero value has passed.
type Gate struct {
	State  State
	Reason Reason
	// Message is a clause for display, such as "2 of 3 nodes are Ready".
	Message string
	// Fix says what to do if the gate stays in this state.
	Fix finding.Fix
}

// State is the state of a Gate.
type State int

// The states of a gate, from best to worst.
const (
	Passed State = iota
	Waiting
	// Stuck needs a person if it lasts. It may also be brief, as when a pod is unschedulable until a controller catches up.
	Stuck
	// Failed always needs a person.
	Failed
)

// Reason says what a Gate that has not passed is waiting for.
type Reason string

// WithFix returns the gate with a Fix.
func (g Gate) WithFix(fix string) Gate {
	g.Fix = finding.Advice(fix)
	return g
}
