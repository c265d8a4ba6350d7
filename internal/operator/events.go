package operator

import (
	"context"
	"fmt"
	"os"
	"slices"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/apply"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

const reasonRemovingMachines = "RemovingMachines"

// announceRemovals names in a Warning event the Machines that the plan removes, each once.
//
// It does not use the event recorder, which sends later, may drop an event, and folds those that differ only in text.
func (p *pursuit) announceRemovals(ctx context.Context, next *plan.Plan) error {
	removals := slices.DeleteFunc(slices.Clone(next.Removes), func(r plan.Removal) bool { return p.announced.Has(r.Object) })
	for len(removals) > 0 {
		note, named := removalNote(removals, len(next.Removes))
		host, _ := os.Hostname() // The controller's name is enough without it.
		err := p.client.Create(ctx, &eventsv1.Event{
			ObjectMeta:          metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, GenerateName: p.layout.Name + "-"},
			EventTime:           metav1.NowMicro(),
			ReportingController: apply.FieldManager, ReportingInstance: shorten(apply.FieldManager+"-"+host, 128),
			Regarding: corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Name: p.layout.Name, UID: p.layout.UID},
			Type:      corev1.EventTypeWarning, Reason: reasonRemovingMachines, Action: "Apply", Note: note,
		})
		if err != nil {
			return fmt.Errorf("creating the Event that names the machines to be removed: %w", err)
		}
		p.options.Log.Info(reasonRemovingMachines, "message", note)
		for _, removal := range removals[:named] {
			p.announced.Insert(removal.Object)
		}
		removals = removals[named:]
	}
	return nil
}

// removalNote names as many of the Machines as fit in one Event, and returns how many that is.
func removalNote(removals []plan.Removal, total int) (note string, named int) {
	note = "the plan removes " + phrase.Count(total, "machine")
	separator := ": "
	for _, removal := range removals {
		entry := fmt.Sprintf("%s%s (%s)", separator, removal.Object.Name, removal.Reason)
		if named > 0 && len(note)+len(entry) > maxNote {
			break
		}
		note, separator, named = note+entry, ", ", named+1
	}
	return shorten(note, maxNote), named
}
