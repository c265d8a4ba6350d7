// Package runrecord defines the data that a run of apply or revert produces: progress events, and the final record of
// its writes and its failure. Package apply fills these types in, and package report prints them.
package runrecord

import (
	"fmt"
	"time"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/plan"
)

// Version is the version of the Record's format.
const Version = 1

// Record describes a finished run. Users attach it to change tickets, so its JSON keys must not change.
type Record struct {
	Version   int    `json:"version"`
	ClusterID string `json:"clusterID"`
	Server    string `json:"server"`
	// User is the name under which the API server authenticated the run.
	User       string    `json:"user"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	Succeeded  bool      `json:"succeeded"`
	// DryRun is true if the API server only validated the writes.
	DryRun bool `json:"dryRun,omitempty"`
	// PlanDigest is the digest of the saved plan that limited the run, if there was one.
	PlanDigest string `json:"planDigest,omitempty"`
	// Removes has the Machines that the run planned to remove. Steps shows which removals it carried out.
	Removes []plan.Removal `json:"removes"`
	// Steps has the writes in the order in which they were sent, and then those that the run did not reach.
	Steps   []StepResult `json:"steps"`
	Failure *Failure     `json:"failure,omitempty"`
}

// StepResult is a step with its outcome.
type StepResult struct {
	plan.Step
	Result Result    `json:"result"`
	At     time.Time `json:"at,omitzero"`
	// Error is the error of the last attempt, if that failed, or says why a dry run did not try the step.
	Error string `json:"error,omitempty"`
	// Reason is set only for a step that a dry run has refused.
	Reason Reason `json:"-"`
	// Rollback is true for a write that rolled back the move of a component.
	Rollback bool `json:"putBack,omitempty"`
}

// Result is the outcome of a step.
type Result string

// The outcomes of a step.
const (
	Done        Result = "done"
	Refused     Result = "refused"
	Unconfirmed Result = "unconfirmed" // No clear response came, so the write may or may not have been stored.
	NotRun      Result = "not-run"
	// Only a dry run has these outcomes.
	Accepted Result = "accepted"
	NotTried Result = "not-tried"
)

// Failure says why a run ended early, and in what state it left the cluster.
type Failure struct {
	Reason Reason `json:"reason"`
	// Phase is the phase that failed. JSON has its Stage and its title, as Name. SetPhase sets all three.
	Phase plan.PhaseID `json:"-"`
	Stage plan.Stage   `json:"stage"`
	Name  string       `json:"name,omitempty"`
	Cause string       `json:"cause"`
	// Next says what the user should do. It may be empty if the Reason is Unplanned.
	Next finding.Fix `json:"next,omitempty"`
	// Rollback describes the outcome of rolling back a component. It is "" if the run did not try to.
	Rollback string `json:"putBack,omitempty"`
	// Serving has the routers and the image registry as they were last seen, because users notice if those are down.
	Serving  []Workload     `json:"serving"`
	Blockers []plan.Finding `json:"blockers,omitempty"`
}

func (f *Failure) Error() string { return f.Cause }

// SetPhase records the phase in which the run failed, and returns f.
func (f *Failure) SetPhase(id plan.PhaseID) *Failure {
	f.Phase = id
	f.Stage = id.Stage
	f.Name = id.Title()
	return f
}

// Reason is the kind of a Failure.
type Reason string

// The reasons for which a run fails.
const (
	Blocked      Reason = "Blocked"      // A finding blocks the plan.
	Unplanned    Reason = "Unplanned"    // No plan could be made, or the new plan does more than was approved.
	Unauthorized Reason = "Unauthorized" // The credentials are invalid or have expired.
	Forbidden    Reason = "Forbidden"    // RBAC or admission forbids a request.
	Rejected     Reason = "Rejected"     // The API server finds a write invalid.
	Altered      Reason = "Altered"      // Mutating admission removes or changes what a write sets.
	Busy         Reason = "Busy"         // Another run holds the Lease.
	LeaseLost    Reason = "LeaseLost"    // The Lease was taken from this run.
	Undone       Reason = "Undone"       // Another writer keeps undoing a write.
	Stalled      Reason = "Stalled"      // A gate failed, or stayed stuck.
	TimedOut     Reason = "TimedOut"
	Interrupted  Reason = "Interrupted"
)

// Workload says how many pods of a workload are Ready.
type Workload struct {
	Ref    cluster.Ref `json:"workload"`
	Ready  int         `json:"ready"`
	Wanted int         `json:"wanted"`
}

func (w Workload) String() string {
	return fmt.Sprintf("%s (%d of %d pods Ready)", w.Ref.Name, w.Ready, w.Wanted)
}

// Event reports the progress of a run.
type Event struct {
	Kind  EventKind
	Phase plan.PhaseID
	// Step is set only if the Kind is Wrote.
	Step *plan.Step
	// Message is a clause, which may quote text from the cluster. It may be empty if the Kind is Passed.
	Message string
}

// EventKind says what happened.
type EventKind int

// The kinds of Event.
const (
	Wrote       EventKind = iota // The API server accepted a write.
	Waiting                      // The run waits for something new. This replaces the previous Waiting event.
	Passed                       // The gate of a phase has passed for the first time.
	RollingBack                  // The move of a component is being rolled back. The run will then fail.
	Warning                      // The API server sent a warning, or a problem occurred that does not affect the outcome.
)
