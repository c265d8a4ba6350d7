// Package draft holds a plan while it is being made. It applies each step that is added to a simulated cluster, so that
// later steps are planned against the result of earlier ones. It decides nothing, and does no I/O.
package draft

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/lists"
	"github.com/infranodes/oc-infra/internal/plan"
)

// Draft is a plan that is being made.
type Draft struct {
	// Cluster is the cluster as it was read.
	Cluster *cluster.Snapshot
	// Sim simulates the cluster with the steps so far applied.
	Sim *forecast.Simulation
	// Plan collects the parts of the result that belong to no phase, such as the notes and the forecast.
	Plan   *plan.Plan
	Phases []*Phase
	// Affected holds the objects that the change depends on. An error on one of them blocks the plan, even if the cluster had
	// that error before.
	Affected sets.Set[cluster.Ref]
	// Deleted holds the objects that the steps so far delete, or cause a controller to delete.
	Deleted sets.Set[cluster.Ref]
	// WaitingForNode holds the workloads that have pods without a node only because a node is out of service. The plan is not
	// the cause, so the findings on those pods do not block it.
	WaitingForNode sets.Set[cluster.Ref]
	// DeferredStages holds the stages that are forecast, but left for a later run.
	DeferredStages []plan.Stage

	// predicted holds the changed objects, as the steps so far leave them.
	predicted map[cluster.Ref]cluster.Object
	// copies is described at New.
	copies map[cluster.Ref]cluster.Object
	err    error
}

// New returns a Draft with one phase, which Checks returns. Some objects have oc-infra's labels or annotations only because
// someone copied them from another object. copies holds those objects as they were read, and s must hold them without that
// metadata.
func New(s *cluster.Snapshot, layout v1alpha1.InfraLayoutSpec, copies map[cluster.Ref]cluster.Object) *Draft {
	d := &Draft{
		Cluster:        s,
		Sim:            forecast.New(s),
		Plan:           &plan.Plan{Layout: layout, Before: s},
		Affected:       sets.New[cluster.Ref](),
		Deleted:        sets.New[cluster.Ref](),
		WaitingForNode: sets.New[cluster.Ref](),
		predicted:      map[cluster.Ref]cluster.Object{},
		copies:         copies,
	}
	d.BeginPhase(plan.StageCheck, plan.MainTask, "")
	return d
}

// BeginPhase appends a phase.
func (d *Draft) BeginPhase(stage plan.Stage, task plan.Task, target string) *Phase {
	ph := &Phase{Draft: d, Deferred: slices.Contains(d.DeferredStages, stage)}
	ph.PhaseID = plan.PhaseID{Stage: stage, Task: task, Target: target}
	d.Phases = append(d.Phases, ph)
	return ph
}

// CheckPhase returns the first phase, which every run reaches. It takes the findings that no particular step causes.
func (d *Draft) CheckPhase() *Phase { return d.Phases[0] }

// Failed reports whether err is an error, and keeps the first one for Err. Planning may go on after an error, because
// the Draft is then discarded.
func (d *Draft) Failed(err error) bool {
	d.err = cmp.Or(d.err, err)
	return err != nil
}

// Err returns the first error that Failed was given.
func (d *Draft) Err() error { return d.err }

// Note adds a sentence to the plan's notes, unless it is there already.
func (d *Draft) Note(format string, args ...any) {
	d.Plan.Notes = lists.AppendUnique(d.Plan.Notes, fmt.Sprintf(format, args...))
}

// MarkUnchecked records that the rules could not be fully checked, for the given reason. It does nothing if the reason is "", so
// that callers can pass the result of WhyIncomplete.
func (d *Draft) MarkUnchecked(reason string, rules ...finding.Rule) {
	if reason == "" {
		return
	}
	for _, r := range rules {
		d.Plan.Unchecked = lists.AppendUnique(d.Plan.Unchecked, finding.Unchecked{Rule: r.Name, Reason: reason})
	}
}

// WhyIncomplete says why the input may lack objects of one of the kinds in a namespace, or returns "". The namespace "" means all.
func (d *Draft) WhyIncomplete(namespace string, kinds ...cluster.Kind) string {
	for _, kind := range kinds {
		if reason := d.Cluster.WhyIncomplete(kind, namespace); reason != "" {
			return reason
		}
	}
	return ""
}

// AccessFix returns the advice for a plan that could not read some objects. objects names them, as in "machinesets".
func (d *Draft) AccessFix(objects string) finding.Fix {
	if d.Cluster.Origin().Live {
		return finding.Advicef("Run the command as a user who may list and watch %s.", objects)
	}
	return finding.Advicef("Plan against the cluster itself, or against the output of `oc infra snapshot`, which has all %s.", objects)
}

// Latest returns an object as the steps so far leave it.
func Latest[T cluster.Object](d *Draft, o T) T {
	if predicted, ok := d.predicted[cluster.RefOf(o)].(T); ok {
		return predicted
	}
	return o
}

// Predict records the state that an object will have, whether a step or a controller changes it.
func (d *Draft) Predict(o cluster.Object) {
	d.predicted[cluster.RefOf(o)] = o
	d.Sim.Update(o)
}

// Predicted returns the cluster as the steps so far leave it.
func (d *Draft) Predicted() *cluster.Snapshot {
	return d.Sim.Snapshot().Without(d.Deleted.UnsortedList()...)
}

// IsDeleted reports whether the steps so far delete an object.
func (d *Draft) IsDeleted(o cluster.Object) bool { return d.Deleted.Has(cluster.RefOf(o)) }

// UndoRecord returns an object's undo record as the steps so far leave it.
func (d *Draft) UndoRecord(o cluster.Object) edit.Record {
	record, err := edit.RecordOf(Latest(d, o))
	if err != nil {
		d.Failed(fmt.Errorf("%s: %w", cluster.RefOf(o), err))
	}
	return record
}

// HasEntries reports whether an object's undo record has an entry of the owner.
func (d *Draft) HasEntries(o cluster.Object, owner string) bool {
	return slices.ContainsFunc(d.UndoRecord(o).Fields, OwnedBy(owner))
}
