package operator

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/runrecord"
)

const (
	reasonRemovingMachines = "RemovingMachines"
	// maxNoteBytes is the API server's limit on the note of an Event.
	maxNoteBytes = 1024
	// maxInstanceBytes is the API server's limit on the reportingInstance of an Event.
	maxInstanceBytes = 128
)

var writeReasons = map[plan.Action]string{plan.Create: "Created", plan.Patch: "Patched", plan.Evict: "Evicted", plan.Delete: "Deleted"}

// recordEvent records an Event on the InfraLayout. related may be nil.
func (s *reconcileState) recordEvent(related runtime.Object, eventType, reason, action, note string) {
	s.recorder.Eventf(s.layout, related, eventType, reason, action, "%s", truncate(note, maxNoteBytes))
}

func (s *reconcileState) onRunEvent(e runrecord.Event) {
	warn := func(reason string) {
		s.options.Log.Info(reason, "message", inPhase(e.Phase, e.Message))
		s.recordEvent(nil, corev1.EventTypeWarning, reason, "Apply", inPhase(e.Phase, e.Message))
	}
	switch e.Kind {
	case runrecord.Wrote:
		s.lastFailure = lastFailure{}
		s.lastWrittenPhase = e.Phase
		s.recordWrite(e.Phase, *e.Step)
	case runrecord.RollingBack:
		warn("PuttingBack")
	case runrecord.Warning:
		warn("Warning")
	}
}

// recordWrite adds a successful write to the write history, the metrics, the log and the Events.
func (s *reconcileState) recordWrite(phase plan.PhaseID, step plan.Step) {
	reason := writeReasons[step.Action]
	ref := step.Object
	s.writes.Add(phase, step)
	s.metrics.writes.WithLabelValues(string(step.Action)).Inc()
	s.options.Log.Info(reason, "object", ref.String(), "summary", step.Summary)
	// The recorder merges Events that differ only in their note, so each Event names the written object as its related object.
	related := &corev1.ObjectReference{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
	s.recordEvent(related, corev1.EventTypeNormal, reason, string(step.Action), describeStep(step))
}

// announceRemovals creates Warning Events that name each Machine that the plan removes, once.
//
// It does not use the event recorder, which sends Events later, may drop them, and merges those that differ only in their note.
func (s *reconcileState) announceRemovals(ctx context.Context, p *plan.Plan) error {
	removals := lists.Filter(p.Removes, func(r plan.Removal) bool { return !s.announced.Has(r.Object) })
	for len(removals) > 0 {
		note, named := removalNote(removals, len(p.Removes))
		host, _ := os.Hostname() // Without a host name, the controller's name is enough.
		err := s.client.Create(ctx, &eventsv1.Event{
			ObjectMeta:          metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: s.layout.Name + "-"},
			EventTime:           metav1.NewMicroTime(s.clock.Now()),
			ReportingController: apply.FieldManager, ReportingInstance: truncate(apply.FieldManager+"-"+host, maxInstanceBytes),
			Regarding: corev1.ObjectReference{
				APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Name: s.layout.Name, UID: s.layout.UID,
			},
			Type: corev1.EventTypeWarning, Reason: reasonRemovingMachines, Action: "Apply", Note: note,
		})
		if err != nil {
			return fmt.Errorf("creating the Event that names the Machines to be removed: %w", err)
		}
		s.options.Log.Info(reasonRemovingMachines, "message", note)
		for _, removal := range removals[:named] {
			s.announced.Insert(removal.Object)
		}
		removals = removals[named:]
	}
	return nil
}

// removalNote returns a note that names as many of the Machines as fit in one Event, and how many that is.
func removalNote(removals []plan.Removal, total int) (note string, named int) {
	note = "the plan removes " + phrase.Count(total, "machine")
	separator := ": "
	for _, removal := range removals {
		entry := fmt.Sprintf("%s%s (%s)", separator, removal.Object.Name, removal.Reason)
		if named > 0 && len(note)+len(entry) > maxNoteBytes {
			break
		}
		note += entry
		separator = ", "
		named++
	}
	return truncate(note, maxNoteBytes), named
}
