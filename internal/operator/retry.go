package operator

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/timing"
)

const howToRetry = " The operator has stopped. To try again, change the annotation " + v1alpha1.RetryAnnotation + " on the InfraLayout."

// setback is a run that failed, and what keeps the next from starting.
type setback struct {
	progress
	// stage and name identify the phase that failed.
	stage plan.Stage
	name  string
	until time.Time
}

func newSetback(f *apply.Failure, timings timing.Timings) *setback {
	s := &setback{progress: progress{blocked, string(f.Reason), at(f.Stage, f.Name, f.Cause), timings.BlockedRetry}, stage: f.Stage, name: f.Name}
	switch {
	case f.PutBack != "":
		s.reason, s.message = reasonPutBack, s.message+"; "+f.PutBack
	case f.Reason == apply.Busy, f.Reason == apply.LeaseLost:
		s.state, s.retry = progressing, timings.BusyRetry
	}
	if s.halts() {
		s.message += "." + howToRetry
	}
	s.until = time.Now().Add(s.retry)
	return s
}

// recordedHalt returns the halt that an earlier process left in the status, if it is about the same goal.
func recordedHalt(l *v1alpha1.InfraLayout) *setback {
	c := meta.FindStatusCondition(l.Status.Conditions, v1alpha1.ConditionBlocked)
	if c == nil || c.Status != metav1.ConditionTrue || (goal{l.UID, c.ObservedGeneration, l.Status.ObservedRetry}) != goalOf(l) {
		return nil
	}
	if s := (&setback{progress: progress{blocked, c.Reason, c.Message, resync}}); s.halts() {
		return s
	}
	return nil
}

// halts reports whether trying again would restart pods to no purpose, so that a person has to ask for it.
func (s *setback) halts() bool { return s.reason == string(apply.Undone) || s.reason == reasonPutBack }

// holds reports whether it is too soon for another run. A gate that has stalled can be watched without one.
func (s *setback) holds(now time.Time) bool {
	return s.halts() || s.reason == string(apply.Stalled) || now.Before(s.until)
}

// isOver reports whether a new plan has left the trouble behind.
func (s *setback) isOver(p *plan.Plan) bool {
	next := p.Next()
	switch {
	case s.halts():
		return len(p.Steps()) == 0
	case next == nil:
		return true
	case s.reason == string(apply.Stalled):
		return next.Stage != s.stage || next.Title() != s.name || len(next.Steps) > 0 || next.Gate.State < plan.Stuck
	}
	return false
}

const (
	// A write that was made maxRepeats times within repeatWindow is not made again. A run notices a writer that undoes
	// it at once. This is for one that syncs every few minutes, so that each run succeeds.
	maxRepeats   = 3
	repeatWindow = time.Hour
)

// repeats has the times of each recent write.
type repeats map[write][]time.Time

// write goes by a step's summary. Its body has the undo record too, which differs between a write and its repetitions.
type write struct {
	object  cluster.Ref
	action  plan.Action
	summary string
}

func writeOf(step plan.Step) write { return write{step.Object, step.Action, step.Summary} }

func (r repeats) add(step plan.Step, now time.Time) {
	maps.DeleteFunc(r, func(_ write, times []time.Time) bool { return now.Sub(times[len(times)-1]) > repeatWindow })
	// A StatefulSet's pod keeps its name, and may be evicted from one node after another.
	if step.Action != plan.Evict {
		times := r[writeOf(step)]
		r[writeOf(step)] = append(times[max(0, len(times)+1-maxRepeats):], now)
	}
}

func (r repeats) exhausted(step plan.Step, now time.Time) bool {
	times := r[writeOf(step)]
	return len(times) == maxRepeats && now.Sub(times[0]) <= repeatWindow
}
