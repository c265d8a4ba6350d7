package apply

import (
	"slices"

	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/redact"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

// recorder builds the Record of a run.
type recorder struct {
	runrecord.Record
	clock clock.PassiveClock
}

func newRecorder(clk clock.PassiveClock, server string, s *cluster.Snapshot) *recorder {
	record := runrecord.Record{Version: runrecord.Version, Server: server, StartedAt: clk.Now()}
	record.Removes, record.Steps = []plan.Removal{}, []runrecord.StepResult{} // In JSON these must not be null.
	if cv := s.ClusterVersion(); cv != nil {
		record.ClusterID = string(cv.Spec.ClusterID)
	}
	return &recorder{record, clk}
}

func (r *recorder) addRemovals(removals []plan.Removal) {
	for _, removal := range removals {
		if !slices.ContainsFunc(r.Removes, func(known plan.Removal) bool { return known.Object == removal.Object }) {
			r.Removes = append(r.Removes, removal)
		}
	}
}

// addAttempt records an attempt to write a step. It replaces any earlier attempt at the step that did not succeed.
func (r *recorder) addAttempt(step plan.Step, err error, rollback bool) {
	attempt := runrecord.StepResult{Step: step, Result: resultOf(err), At: r.clock.Now().UTC(), Rollback: rollback}
	if err != nil {
		attempt.Error = err.Error()
	}
	r.Steps = append(slices.DeleteFunc(r.Steps, func(old runrecord.StepResult) bool {
		return old.Result != runrecord.Done && old.Rollback == rollback && sameStep(old.Step, step)
	}), attempt)
}

// finish completes the Record and hides the credentials in it. failure is nil if the run succeeded, and last is nil if
// no plan could be made.
func (r *recorder) finish(last *plan.Plan, failure *runrecord.Failure) *runrecord.Record {
	r.StartedAt, r.FinishedAt = r.StartedAt.UTC(), r.clock.Now().UTC()
	r.Succeeded, r.Failure = failure == nil, failure
	if last != nil {
		for _, step := range last.Steps() {
			if !slices.ContainsFunc(r.Steps, func(tried runrecord.StepResult) bool { return sameStep(tried.Step, step) }) {
				r.Steps = append(r.Steps, runrecord.StepResult{Step: step, Result: runrecord.NotRun})
			}
		}
	}
	for i := range r.Steps {
		r.Steps[i].Body = redact.Object(r.Steps[i].Body)
	}
	return &r.Record
}

func sameStep(a, b plan.Step) bool {
	return a.Stage == b.Stage && a.Action == b.Action && a.Object == b.Object
}
