package apply

import (
	"slices"
	"time"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
)

const recordVersion = 1

// Record is the account of a run. People file it with their change tickets, so its keys are stable.
type Record struct {
	Version   int    `json:"version"`
	ClusterID string `json:"clusterID"`
	Server    string `json:"server"`
	// User is who the API server takes the caller for.
	User       string    `json:"user"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
	Succeeded  bool      `json:"succeeded"`
	// Removes has the Machines that the run's plans take away. Steps says how far it got.
	Removes []plan.Removal `json:"removes"`
	// Steps has the writes in the order in which they were sent, and then those that the run did not reach.
	Steps   []StepResult `json:"steps"`
	Failure *Failure     `json:"failure,omitempty"`
}

// StepResult is a step and what became of it.
type StepResult struct {
	plan.Step
	Result Result    `json:"result"`
	At     time.Time `json:"at,omitzero"`
	// Error is the server's last answer, if that was not yes.
	Error string `json:"error,omitempty"`
	// PutBack marks a write that undid a stalled move.
	PutBack bool `json:"putBack,omitempty"`
}

// Result is what became of a step.
type Result string

// The results.
const (
	Done    Result = "done"
	Refused Result = "refused"
	// Unconfirmed means that the write was sent and no clear answer came. It may have been made.
	Unconfirmed Result = "unconfirmed"
	NotRun      Result = "not-run"
)

func newRecord(server string, s *cluster.Snapshot) Record {
	record := Record{Version: recordVersion, Server: server, StartedAt: time.Now(), Removes: []plan.Removal{}, Steps: []StepResult{}}
	if cv := s.ClusterVersion(); cv != nil {
		record.ClusterID = string(cv.Spec.ClusterID)
	}
	return record
}

// Record returns the account of the run so far, with the credentials in each step's body hidden.
func (r *Runner) Record() *Record {
	record := r.record
	record.StartedAt, record.Steps = record.StartedAt.UTC(), slices.Clone(record.Steps)
	for i := range record.Steps {
		record.Steps[i].Body = redact.Object(record.Steps[i].Body)
	}
	return &record
}

// note records a try at a step, in place of an earlier one that did not succeed.
func (r *Runner) note(step plan.Step, result Result, err error) {
	entry := StepResult{Step: step, Result: result, At: time.Now().UTC(), PutBack: r.retreat != nil}
	if err != nil {
		entry.Error = err.Error()
	}
	r.record.Steps = append(slices.DeleteFunc(r.record.Steps, func(old StepResult) bool {
		return old.Result != Done && old.PutBack == entry.PutBack && old.is(step)
	}), entry)
}

func (s StepResult) is(step plan.Step) bool {
	return s.Stage == step.Stage && s.Action == step.Action && s.Object == step.Object
}

// finish closes the record and completes the failure, which is nil for success.
func (r *Runner) finish(failure *Failure) {
	r.record.FinishedAt, r.record.Succeeded, r.record.Failure = time.Now().UTC(), failure == nil, failure
	if failure == nil {
		return
	}
	if r.retreat != nil {
		r.retreat.conclude(failure)
	}
	if failure.Stage == "" {
		failure.Stage, failure.Name = r.status.Stage, r.status.Name
	}
	failure.Serving = serving(r.mirror.Snapshot())
	if r.plan == nil {
		return
	}
	for _, step := range r.plan.Steps() {
		if !slices.ContainsFunc(r.record.Steps, func(tried StepResult) bool { return tried.is(step) }) {
			r.record.Steps = append(r.record.Steps, StepResult{Step: step, Result: NotRun})
		}
	}
}
