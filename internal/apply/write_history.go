package apply

import (
	"maps"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/plan"
)

// maxRepeats is how often the same write is made before oc-infra concludes that another writer is undoing it.
const maxRepeats = 3

// WriteHistory detects that another writer, such as a GitOps controller, keeps undoing a write. It counts how many times
// in a row the same create, patch or delete was made to an object.
//
// The count is kept for each phase, so that repeats are noticed even if two phases take turns to write one object.
// Callers pass the zero PhaseID to count across phases.
type WriteHistory struct {
	clock  clock.PassiveClock
	window time.Duration
	last   map[writeTarget]repeatedWrite
}

type writeTarget struct {
	phase  plan.PhaseID
	object cluster.Ref
}

type repeatedWrite struct {
	action plan.Action
	body   map[string]any
	// times has the times of the last maxRepeats writes, oldest first.
	times []time.Time
}

// NewWriteHistory returns a WriteHistory that forgets the writes that are older than window.
func NewWriteHistory(clk clock.PassiveClock, window time.Duration) *WriteHistory {
	return &WriteHistory{clock: clk, window: window, last: map[writeTarget]repeatedWrite{}}
}

// Add records a successful write.
func (h *WriteHistory) Add(phase plan.PhaseID, step plan.Step) {
	maps.DeleteFunc(h.last, func(_ writeTarget, w repeatedWrite) bool {
		newest := w.times[len(w.times)-1]
		return h.clock.Since(newest) > h.window
	})
	// Evictions do not count: a StatefulSet's pod keeps its name, and may be evicted from one node after another.
	if step.Action == plan.Evict {
		return
	}
	times := append(h.timesOf(phase, step), h.clock.Now())
	if len(times) > maxRepeats {
		times = times[1:]
	}
	h.last[writeTarget{phase, step.Object}] = repeatedWrite{action: step.Action, body: comparableBody(step), times: times}
}

// KeepsBeingUndone reports whether a step has already been written maxRepeats times in a row, and must not be written again.
func (h *WriteHistory) KeepsBeingUndone(phase plan.PhaseID, step plan.Step) bool {
	times := h.timesOf(phase, step)
	return len(times) == maxRepeats && h.clock.Since(times[0]) <= h.window
}

// timesOf returns when a step was written, or nil if the last write to the step's object was a different one.
func (h *WriteHistory) timesOf(phase plan.PhaseID, step plan.Step) []time.Time {
	last := h.last[writeTarget{phase, step.Object}]
	if last.action == step.Action && reflect.DeepEqual(last.body, comparableBody(step)) {
		return last.times
	}
	return nil
}

// comparableBody returns a step's body without the annotations in which oc-infra records its changes. Only the first write
// of a change has those annotations, so its repeats would not be equal to it. A body that has only those annotations is
// returned whole, so that different updates of a record are not taken for repeats.
func comparableBody(step plan.Step) map[string]any {
	body := jsonCopy(step.Body)
	for _, key := range []string{v1alpha1.UndoAnnotation, v1alpha1.PoolAnnotation, v1alpha1.BindingAnnotation} {
		unstructured.RemoveNestedField(body, "metadata", "annotations", key)
	}
	for _, path := range [][]string{{"metadata", "annotations"}, {"metadata"}} {
		if fields, _, _ := unstructured.NestedMap(body, path...); len(fields) == 0 {
			unstructured.RemoveNestedField(body, path...)
		}
	}
	if len(body) == 0 {
		return step.Body
	}
	return body
}
