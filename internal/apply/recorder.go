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
	record := runrecord.Record{
		Version: runrecord.Version, Server: server, StartedAt: clk.Now(),
		Removes: []plan.Removal{}, Steps: []runrecord.StepResult{}, // In JSON these must not be null.
	}
	if cv := s.ClusterVersion(); cv != nil {
		record.ClusterID = string(cv.Spec.ClusterID)
	}
	return &recorder{Record: record, clock: clk}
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
	r.Steps = slices.DeleteFunc(r.Steps, func(old runrecord.StepResult) bool {
		return old.Result != runrecord.Done && old.Rollback == rollback && sameStep(old.Step, step)
	})
	r.Steps = append(r.Steps, attempt)
}

// finish completes the Record and hides the credentials in it. The steps of lastPlan that were never sent are added as NotRun.
// lastPlan may be nil, and failure is nil if the run succeeded.
func (r *recorder) finish(lastPlan *plan.Plan, failure *runrecord.Failure) *runrecord.Record {
	r.StartedAt = r.StartedAt.UTC() // Not earlier, because UTC drops the monotonic reading that the timeout uses.
	r.FinishedAt = r.clock.Now().UTC()
	r.Succeeded = failure == nil
	r.Failure = failure
	if lastPlan != nil {
		for _, step := range lastPlan.Steps() {
			if !slices.ContainsFunc(r.Steps, func(tried runrecord.StepResult) bool { return sameStep(tried.Step, step) }) {
				r.Steps = append(r.Steps, runrecord.StepResult{Step: step, Result: runrecord.NotRun})
			}
		}
	}
	for i := range r.Steps {
		r.Steps[i].Body = redact.MaskObject(r.Steps[i].Body)
	}
	return &r.Record
}

func sameStep(a, b plan.Step) bool {
	return a.Stage == b.Stage && a.Action == b.Action && a.Object == b.Object
}
