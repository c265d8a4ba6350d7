package apply

import (
	"maps"
	"math"
	"time"

	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

// writeLimits keeps a run from repeating a write forever, and from retrying a refused eviction too often.
type writeLimits struct {
	history *WriteHistory
	// evictionsLeft is how many more evictions are allowed. It counts by workload, because a pod's replacement usually has a
	// new name.
	evictionsLeft map[evictionKey]int
	// refusals has the last refusal by a PodDisruptionBudget for each pod.
	refusals map[cluster.Ref]refusedEviction
	clock    clock.PassiveClock
}

// evictionKey includes the phase, because a run may drain several nodes that the same workload runs on.
type evictionKey struct {
	phase    plan.PhaseID
	workload cluster.Ref
}

type refusedEviction struct {
	err error
	at  time.Time
}

func newWriteLimits(clk clock.PassiveClock) *writeLimits {
	const wholeRun = time.Duration(math.MaxInt64)
	return &writeLimits{
		history:       NewWriteHistory(clk, wholeRun),
		evictionsLeft: map[evictionKey]int{},
		refusals:      map[cluster.Ref]refusedEviction{},
		clock:         clk,
	}
}

// allowEvictions sets the limit for each workload whose pods a phase evicts: maxRepeats evictions for each of those pods. A
// limit that an earlier pass has set stays as it is.
func (l *writeLimits) allowEvictions(phase *plan.Phase) {
	allowed := map[evictionKey]int{}
	for _, step := range phase.Steps {
		key := evictionKey{phase.PhaseID, step.Workload}
		if _, known := l.evictionsLeft[key]; !known && step.Action == plan.Evict {
			allowed[key] += maxRepeats
		}
	}
	maps.Copy(l.evictionsLeft, allowed)
}

// add records an attempt to write a step.
func (l *writeLimits) add(phase plan.PhaseID, step plan.Step, err error) {
	_, refused := refusedByPDB(err)
	switch {
	case refused:
		l.refusals[step.Object] = refusedEviction{err: err, at: l.clock.Now()}
	case err == nil && step.Action == plan.Evict:
		l.evictionsLeft[evictionKey{phase, step.Workload}]--
	case err == nil:
		l.history.Add(plan.PhaseID{}, step)
	}
}

// exceeded reports whether a step has been written and undone too often to try again.
func (l *writeLimits) exceeded(phase plan.PhaseID, step plan.Step) bool {
	if step.Action == plan.Evict {
		return l.evictionsLeft[evictionKey{phase, step.Workload}] <= 0
	}
	return l.history.KeepsBeingUndone(plan.PhaseID{}, step)
}

// recentRefusal returns the error of the last eviction of a step's pod, if a PodDisruptionBudget refused it less than pause
// ago. Otherwise it returns nil.
func (l *writeLimits) recentRefusal(step plan.Step, pause time.Duration) error {
	if refusal := l.refusals[step.Object]; l.clock.Since(refusal.at) < pause {
		return refusal.err
	}
	return nil
}
