package planner

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/pool"
	"github.com/infranodes/oc-infra/internal/subscription"
)

// builder collects the phases of a plan or a revert, and plays each step on a simulated cluster as it is added.
type builder struct {
	s         *cluster.Snapshot
	plan      *Plan
	instances []component.Instance
	classes   *subscription.Classifier
	// layoutIsRecorded says that the replicas come from the cluster's records, and not from a file or a flag.
	layoutIsRecorded bool
	// disowned holds, as the cluster has them, the objects whose copied labels and annotations s lacks.
	disowned map[cluster.Ref]cluster.Object

	sim *forecast.Simulation
	// predicted holds objects as the steps so far leave them.
	predicted map[cluster.Ref]cluster.Object
	deleted   []cluster.Ref
	evicted   map[cluster.Ref]bool
	// withoutRecord holds the workloads of the components that are pinned to infra nodes and have no undo record.
	withoutRecord map[cluster.Ref]component.Instance
	// restarted holds the workloads whose pods the steps so far replace.
	restarted map[cluster.Ref]bool

	drafts []*draft
	// phase is the last of drafts.
	phase *draft
	// defers reports whether a stage is left for a later run.
	defers func(Stage) bool
	// concerns holds the objects whose existing faults bear on the change.
	concerns map[cluster.Ref]bool

	// err is the first error. The steps that follow it are worthless but harmless, so it is looked at only once.
	err error
}

// draft is a phase, and what was found while planning it.
type draft struct {
	Phase
	findings []finding.Finding
	removes  []Removal
	// deferred phases are forecast but not carried out. If they are also optional, their errors block nothing.
	deferred, optional bool
}

func newBuilder(s *cluster.Snapshot, spec v1alpha1.InfraLayoutSpec) *builder {
	b := &builder{
		plan:          &Plan{Layout: spec},
		disowned:      map[cluster.Ref]cluster.Object{},
		predicted:     map[cluster.Ref]cluster.Object{},
		evicted:       map[cluster.Ref]bool{},
		withoutRecord: map[cluster.Ref]component.Instance{},
		restarted:     map[cluster.Ref]bool{},
		concerns:      map[cluster.Ref]bool{},
		defers:        func(Stage) bool { return false },
	}
	b.begin(StageCheck, "cluster")
	b.s, b.instances = b.disownCopies(s)
	b.plan.Before, b.classes, b.sim = b.s, subscription.NewClassifier(b.s, spec.ExemptWorkloads), forecast.New(b.s)
	return b
}

func (b *builder) begin(stage Stage, name string) {
	b.phase = &draft{Phase: Phase{PhaseID: phaseID(stage, name)}, deferred: b.defers(stage)}
	b.drafts = append(b.drafts, b.phase)
}

// failed keeps the first error, and reports whether there is one.
func (b *builder) failed(err error) bool {
	if b.err == nil {
		b.err = err
	}
	return err != nil
}

func (b *builder) raise(findings ...finding.Finding) {
	b.phase.findings = append(b.phase.findings, findings...)
}

func (b *builder) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(b.plan.Notes, text) {
		b.plan.Notes = append(b.plan.Notes, text)
	}
}

func (b *builder) unchecked(rule finding.Rule, reason string) {
	if entry := (finding.Unchecked{Rule: rule.Name, Reason: reason}); !slices.Contains(b.plan.Unchecked, entry) {
		b.plan.Unchecked = append(b.plan.Unchecked, entry)
	}
}

// wait makes the phase's gate at least this bad.
func (b *builder) wait(g Gate) { b.phase.Gate = worst(b.phase.Gate, g) }

// latest returns an object as the steps so far leave it.
func latest[T cluster.Object](b *builder, o T) T {
	if predicted, ok := b.predicted[cluster.RefOf(o)].(T); ok {
		return predicted
	}
	return o
}

func (b *builder) predict(o cluster.Object) {
	b.predicted[cluster.RefOf(o)] = o
	b.sim.Update(o)
}

func (b *builder) add(action Action, kind cluster.Kind, o cluster.Object, step Step) {
	step.Stage, step.Action, step.Object = b.phase.Stage, action, cluster.RefOf(o)
	b.phase.Steps = append(b.phase.Steps, stepOn(step, kind, o))
}

// on aims a step at the version of the object that was read.
func stepOn(s Step, kind cluster.Kind, o cluster.Object) Step {
	s.Resource = o.GetObjectKind().GroupVersionKind().GroupVersion().WithResource(kind.Resource)
	s.UID, s.ResourceVersion = o.GetUID(), o.GetResourceVersion()
	return s
}

// create adds an object, labelled as ours.
func (b *builder) create(kind cluster.Kind, manifest map[string]any, summary string) {
	o := &unstructured.Unstructured{Object: manifest}
	o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{v1alpha1.CreatedLabel: "true"}))
	// A ConfigMap has a fixed name, and is deleted only when it is empty.
	if kind.Kind != cluster.ConfigMaps.Kind {
		o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{v1alpha1.BindingAnnotation: pool.Binding(o)}))
	}
	b.add(Create, kind, o, Step{Body: manifest, After: manifest, Summary: summary})
	b.adopt(kind, manifest)
}

// patch changes an object on behalf of an owner, unless nothing would change. An empty summary is made from the changes.
func (b *builder) patch(kind cluster.Kind, o cluster.Object, owner, summary string, changes ...edit.Change) {
	if len(changes) == 0 {
		return
	}
	o = latest(b, o)
	if result, err := edit.Apply(o, owner, changes); !b.failed(err) {
		b.write(kind, o, result, summary)
	}
}

func (b *builder) write(kind cluster.Kind, o cluster.Object, result edit.Result, summary string) {
	if len(result.Changed) == 0 {
		return
	}
	b.bind(o, &result)
	body, err := result.Patch()
	if b.failed(err) {
		return
	}
	if summary == "" {
		summary = describe(result.Changed)
	}
	b.add(Patch, kind, o, Step{Body: body, Before: result.Before, After: result.After, Summary: summary})
	if slices.ContainsFunc(result.Changed, func(c edit.Change) bool { return !isRecord(c.Field) }) {
		b.checkOwner(o)
	}
	b.adopt(kind, result.After)
}

func (b *builder) delete(kind cluster.Kind, o cluster.Object, summary string) {
	before, err := cluster.ToMap(latest(b, o))
	if b.failed(err) {
		return
	}
	b.add(Delete, kind, o, Step{Before: before, Summary: summary})
	b.checkOwner(o)
	b.deleted = append(b.deleted, cluster.RefOf(o))
}

func (b *builder) adopt(kind cluster.Kind, content map[string]any) {
	if o, err := kind.FromMap(content); !b.failed(err) {
		b.predict(o)
	}
}

// recordOf returns an object's undo record as the steps so far leave it.
func (b *builder) recordOf(o cluster.Object) edit.Record {
	record, err := edit.RecordOf(latest(b, o))
	if err != nil {
		b.failed(fmt.Errorf("%s: %w", cluster.RefOf(o), err))
	}
	return record
}

// snapshot returns the cluster as the steps so far leave it.
func (b *builder) snapshot() *cluster.Snapshot { return b.sim.Snapshot().Without(b.deleted...) }

// foresee adds results to the forecast. A workload that moves twice is shown at its worst, or else as it ends.
func (b *builder) foresee(results ...forecast.Result) {
	for _, r := range results {
		if r.Uncertain && !r.SizeUnknown && r.Placed == r.Pods {
			f := audit.PlacementUnschedulable.On(r.Workload, "Its pods fit only if the scheduler chooses well, so one may stay Pending.", finding.Advice(
				"Add a node, or use larger ones, to leave some room to spare."))

			f.Severity = finding.Warning
			b.raise(f)
		}
		i := slices.IndexFunc(b.plan.Forecast, func(earlier forecast.Result) bool { return earlier.Workload == r.Workload })
		if i < 0 {
			b.plan.Forecast = append(b.plan.Forecast, r)
			continue
		}
		switch earlier := &b.plan.Forecast[i]; {
		case earlier.Placed < earlier.Pods:
		case r.Placed < r.Pods, r.Uncertain && !earlier.Uncertain, r.Uncertain == earlier.Uncertain && r.Pods >= earlier.Pods:
			*earlier = r
		}
	}
}
