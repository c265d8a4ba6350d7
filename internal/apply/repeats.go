package apply

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// maxRepeats is how often the same write is made before the run concludes that someone is undoing it.
const maxRepeats = 3

// history is what a run remembers of its own writes, which no Snapshot can tell it.
type history struct {
	// last has each object's latest write, and how many times in a row it was made.
	last map[cluster.Ref]repeated
	// evictionsLeft is by workload, because each pod that comes back has a new name.
	evictionsLeft map[evictee]int
	refusals      map[cluster.Ref]refusedEviction
	// patches has, for each object of a phase, the first patch that was made, or else the last that may have been.
	patches map[phaseID][]plan.Step
	// rollsBack has the phases written so far whose move is rolled back if the run fails before their gate is passed.
	rollsBack sets.Set[phaseID]
}

type repeated struct {
	step  plan.Step
	times int
}

// evictee has the phase because each drain of a surge replacement may meet the same workload.
type evictee struct {
	phase    phaseID
	workload cluster.Ref
}

type refusedEviction struct {
	err error
	at  time.Time
}

func newHistory() history {
	return history{map[cluster.Ref]repeated{}, map[evictee]int{}, map[cluster.Ref]refusedEviction{}, map[phaseID][]plan.Step{}, sets.New[phaseID]()}
}

// expect sets the allowance of each workload that a phase has not evicted before.
func (h history) expect(phase *plan.Phase) {
	pods := map[evictee]int{}
	for _, step := range phase.Steps {
		if step.Action == plan.Evict {
			pods[evictee{idOf(phase), step.Workload}]++
		}
	}
	for key, n := range pods {
		if _, known := h.evictionsLeft[key]; !known {
			h.evictionsLeft[key] = n * maxRepeats
		}
	}
}

func (h history) add(phase phaseID, step plan.Step, result Result, err error) {
	if _, refused := budgetRefusal(err); refused {
		h.refusals[step.Object] = refusedEviction{err, time.Now()}
	}
	if step.Action == plan.Patch && result != Refused {
		if i := slices.IndexFunc(h.patches[phase], func(old plan.Step) bool { return old.Object == step.Object }); i < 0 {
			h.patches[phase] = append(h.patches[phase], step)
		} else if h.last[step.Object].times == 0 {
			h.patches[phase][i] = step
		}
	}
	switch {
	case result != Done:
	case step.Action == plan.Evict:
		h.evictionsLeft[evictee{phase, step.Workload}]--
	default:
		h.last[step.Object] = repeated{step, h.repeats(step) + 1}
	}
}

func (h history) repeats(step plan.Step) int {
	if last := h.last[step.Object]; last.step.Action == step.Action && reflect.DeepEqual(last.step.Body, step.Body) {
		return last.times
	}
	return 0
}

// exhausted reports whether the step has been made, and undone, too often to try again.
func (h history) exhausted(phase phaseID, step plan.Step) bool {
	if step.Action == plan.Evict {
		return h.evictionsLeft[evictee{phase, step.Workload}] <= 0
	}
	return h.repeats(step) >= maxRepeats
}

// recentRefusal returns a disruption budget's answer about the step's pod, if it is too soon to ask again.
func (h history) recentRefusal(step plan.Step, pause time.Duration) error {
	if refusal := h.refusals[step.Object]; time.Since(refusal.at) < pause {
		return refusal.err
	}
	return nil
}

// Undone explains a step that has been made and undone three times, and names who is behind that.
func (r *Runner) Undone(ctx context.Context, step plan.Step) *Failure {
	if step.Action == plan.Evict {
		return &Failure{Reason: Undone,
			Cause: fmt.Sprintf("the pods of %s keep coming back to the node that they are evicted from", step.Workload),
			Next:  "Remove the toleration, selector or node name that leads them there, or list the workload in exemptWorkloads, and run the command again."}
	}
	var object metav1.PartialObjectMetadata
	if resource, err := r.client.resource(ctx, step); err == nil {
		// A Snapshot lacks the fields that each manager owns. If this fails, the message names no manager.
		_, _ = do(ctx, r.client.request(http.MethodGet, resource, step.Object.Namespace).Name(step.Object.Name), nil, &object)
	}
	return &Failure{Reason: Undone,
		Cause: fmt.Sprintf("%s was undone %d times%s", describe(step), maxRepeats, blame(object.ManagedFields, step.Body)),
		Next:  "Make the change where that writer takes it from (`oc infra render` writes the files), or stop it, and run the command again."}
}

// blame names the field managers that own what the patch sets. One that only removes fields leaves no such trace.
func blame(entries []metav1.ManagedFieldsEntry, patch map[string]any) string {
	var owners, others []string
	for _, entry := range entries {
		var fields map[string]any
		if entry.Manager == FieldManager || entry.Subresource == "status" || entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		others = append(others, entry.Manager)
		if owns(fields, patch) {
			owners = append(owners, entry.Manager)
		}
	}
	switch {
	case len(owners) > 0:
		return " by the field manager " + phrase.List(owners)
	case len(others) > 0:
		return "; the object's other field managers are " + phrase.List(others)
	}
	return " by a writer that left no name; the API server's audit log has it"
}

// owns reports whether a manager's field set has any of the leaves of a merge patch.
func owns(fields, patch map[string]any) bool {
	for key, value := range patch {
		owned, found := fields["f:"+key].(map[string]any)
		inner, nested := value.(map[string]any)
		// An atomic map is owned as a whole, with nothing listed below it.
		if found && (!nested || len(owned) == 0 || owns(owned, inner)) {
			return true
		}
	}
	return false
}
