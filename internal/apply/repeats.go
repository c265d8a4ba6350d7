package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"reflect"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/clock"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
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
	return &WriteHistory{clk, window, map[writeTarget]repeatedWrite{}}
}

// Add records a successful write.
func (h *WriteHistory) Add(phase plan.PhaseID, step plan.Step) {
	maps.DeleteFunc(h.last, func(_ writeTarget, w repeatedWrite) bool { return h.clock.Since(w.times[len(w.times)-1]) > h.window })
	// Evictions do not count: a StatefulSet's pod keeps its name, and may be evicted from one node after another.
	if step.Action != plan.Evict {
		times := append(h.timesOf(phase, step), h.clock.Now())
		times = times[max(0, len(times)-maxRepeats):]
		h.last[writeTarget{phase, step.Object}] = repeatedWrite{step.Action, comparableBody(step), times}
	}
}

// KeepsBeingUndone reports whether a step has already been written maxRepeats times in a row, and must not be written again.
func (h *WriteHistory) KeepsBeingUndone(phase plan.PhaseID, step plan.Step) bool {
	times := h.timesOf(phase, step)
	return len(times) == maxRepeats && h.clock.Since(times[0]) <= h.window
}

func (h *WriteHistory) timesOf(phase plan.PhaseID, step plan.Step) []time.Time {
	last := h.last[writeTarget{phase, step.Object}]
	if last.action == step.Action && reflect.DeepEqual(last.body, comparableBody(step)) {
		return last.times
	}
	return nil
}

// comparableBody returns a step's body without the annotations in which oc-infra records its changes, because the first
// write has those and its repeats do not. A body that consists of nothing else is returned whole.
func comparableBody(step plan.Step) map[string]any {
	body := asJSON(step.Body)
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

// writeLimits keeps a run from repeating a write forever, and from retrying a refused eviction too often.
type writeLimits struct {
	history *WriteHistory
	// evictionsLeft counts by workload, because a pod that comes back usually has a new name.
	evictionsLeft map[evictionKey]int
	refusals      map[cluster.Ref]refusedEviction
	clock         clock.PassiveClock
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
	return &writeLimits{NewWriteHistory(clk, math.MaxInt64), map[evictionKey]int{}, map[cluster.Ref]refusedEviction{}, clk}
}

// allowEvictions allows maxRepeats evictions for each pod, the first time that a phase evicts pods of a workload.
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
	switch _, refused := refusedByPDB(err); {
	case refused:
		l.refusals[step.Object] = refusedEviction{err, l.clock.Now()}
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

// recentRefusal returns the error with which a PodDisruptionBudget refused to evict the step's pod less than pause ago.
func (l *writeLimits) recentRefusal(step plan.Step, pause time.Duration) error {
	if refusal := l.refusals[step.Object]; l.clock.Since(refusal.at) < pause {
		return refusal.err
	}
	return nil
}

// UndoneFailure returns the Failure for a step that keeps being undone. If possible, it names the other writer.
func (c *Client) UndoneFailure(ctx context.Context, step plan.Step) *runrecord.Failure {
	if step.Action == plan.Evict {
		return &runrecord.Failure{Reason: runrecord.Undone,
			Cause: fmt.Sprintf("the pods of %s keep coming back to the node that they are evicted from", step.Workload),
			Next: finding.Advice("Remove the toleration, node selector or nodeName that puts the pods there, or list the " +
				"workload in exemptWorkloads, and run the command again.")}
	}
	var object metav1.PartialObjectMetadata
	if resource, err := c.resourceOf(ctx, step); err == nil {
		// A Snapshot has no complete managedFields. If this request fails, the message just names no field manager.
		_, _ = send(ctx, c.request(http.MethodGet, resource, step.Object.Namespace).Name(step.Object.Name), nil, &object)
	}
	return &runrecord.Failure{Reason: runrecord.Undone,
		Cause: fmt.Sprintf("%s was undone %d times", describe(step), maxRepeats) +
			conflictingManagers(object.ManagedFields, step.Body),
		Next: finding.Advice("Make the change in that writer's source, such as its Git repository (`oc infra render` writes " +
			"the files), or stop the writer. Then run the command again.")}
}

// conflictingManagers returns the end of a sentence that names the other field managers of the fields that a patch sets.
// A writer that only removes fields owns none of them, so then all other field managers of the object are named.
func conflictingManagers(entries []metav1.ManagedFieldsEntry, patch map[string]any) string {
	var owners, others []string
	for _, entry := range entries {
		var fields map[string]any
		if entry.Manager == FieldManager || entry.Subresource == "status" ||
			entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		others = append(others, entry.Manager)
		if ownsAnyField(fields, patch) {
			owners = append(owners, entry.Manager)
		}
	}
	switch {
	case len(owners) > 0:
		return " by the field manager " + phrase.List(owners)
	case len(others) > 0:
		return "; the object's other field managers are " + phrase.List(others)
	}
	return " by an unknown writer; the API server's audit log names it"
}

// ownsAnyField reports whether a field manager's set of fields, in FieldsV1 form, has any field that a merge patch sets.
func ownsAnyField(fields, patch map[string]any) bool {
	for key, value := range patch {
		owned, found := fields["f:"+key].(map[string]any)
		inner, nested := value.(map[string]any)
		// An atomic map is owned as a whole, with nothing listed below it.
		if found && (!nested || len(owned) == 0 || ownsAnyField(owned, inner)) {
			return true
		}
	}
	return false
}
