package draft

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/infranodes/oc-infra/api/v1alpha1"
	"github.com/infranodes/oc-infra/internal/audit"
	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/finding"
	"github.com/infranodes/oc-infra/internal/forecast"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
	"github.com/infranodes/oc-infra/internal/plan/rule"
	"github.com/infranodes/oc-infra/internal/pool"
)

// Phase is a phase of a Draft, with what was found while planning it.
type Phase struct {
	*Draft
	plan.Phase
	Findings []finding.Finding
	Removes  []plan.Removal
	// Modified holds the existing objects that the steps delete, or change in more than oc-infra's own annotations.
	Modified []cluster.Object
	// Deferred is true if the phase is forecast but not carried out. Its risks do not block the plan, but its other errors do.
	Deferred bool
	// Optional is true for the deferred phase of a component that the run leaves out. None of its findings blocks the plan.
	Optional bool
}

// Report adds findings to the phase.
func (ph *Phase) Report(findings ...finding.Finding) { ph.Findings = append(ph.Findings, findings...) }

// WholeCluster is the object of a finding that is about the cluster as a whole.
var WholeCluster = cluster.Infrastructures.Ref("", "cluster")

// Refuse blocks the plan with an unsupported-cluster finding.
func (ph *Phase) Refuse(object cluster.Ref, fix finding.Fix, format string, args ...any) {
	ph.Report(rule.UnsupportedCluster.On(object, phrase.EndSentence(fmt.Sprintf(format, args...)), fix))
}

// Wait sets the phase's gate, unless the gate is in a worse state already.
func (ph *Phase) Wait(gate plan.Gate) { ph.Gate = plan.Worse(ph.Gate, gate) }

// HasSteps reports whether the phase has anything to write.
func (ph *Phase) HasSteps() bool { return len(ph.Steps) > 0 }

// NewStep returns a step with the fields that identify its object, at the version that was read.
func (ph *Phase) NewStep(action plan.Action, kind cluster.Kind, o cluster.Object, summary string) plan.Step {
	return plan.Step{
		Stage: ph.Stage, Action: action, Object: cluster.RefOf(o), Summary: summary,
		Resource: o.GetObjectKind().GroupVersionKind().GroupVersion().WithResource(kind.Resource),
		UID:      o.GetUID(), ResourceVersion: o.GetResourceVersion(),
	}
}

// Create adds a step that creates an object, with the label that says that oc-infra created it.
func (ph *Phase) Create(kind cluster.Kind, manifest map[string]any, summary string) {
	o := &unstructured.Unstructured{Object: manifest}
	o.SetLabels(labels.Merge(o.GetLabels(), labels.Set{v1alpha1.CreatedLabel: "true"}))
	// A ConfigMap needs no proof of ownership: it has a fixed name, and is deleted only when it is empty.
	if kind.Kind != cluster.ConfigMaps.Kind {
		o.SetAnnotations(labels.Merge(o.GetAnnotations(), labels.Set{v1alpha1.BindingAnnotation: pool.WrittenOnHash(o)}))
	}
	step := ph.NewStep(plan.Create, kind, o, summary)
	step.Body = manifest
	step.After = manifest
	ph.addWrite(kind, step)
}

// Patch adds a step that changes an object, unless nothing would change. The undo record names owner as the cause of
// the changes. An empty summary is generated from the changes.
func (ph *Phase) Patch(kind cluster.Kind, o cluster.Object, owner, summary string, changes ...edit.Change) {
	if len(changes) == 0 {
		return
	}
	o = Latest(ph.Draft, o)
	result, err := edit.Apply(o, owner, changes)
	if ph.Failed(err) {
		return
	}
	ph.Write(kind, o, result, summary)
}

// Write is Patch for an edit that the caller has computed.
func (ph *Phase) Write(kind cluster.Kind, o cluster.Object, result edit.Result, summary string) {
	if len(result.Changed) == 0 {
		return
	}
	ph.updateOwnership(o, &result)
	body, err := result.Patch()
	if ph.Failed(err) {
		return
	}
	step := ph.NewStep(plan.Patch, kind, o, cmp.Or(summary, summarize(result.Changed)))
	step.Body = body
	step.Before, step.After = result.Before, result.After
	if slices.ContainsFunc(result.Changed, func(c edit.Change) bool { return !isOwnAnnotation(c.Field) }) {
		ph.Modified = append(ph.Modified, o)
	}
	ph.addWrite(kind, step)
}

// Delete adds a step that deletes an object.
func (ph *Phase) Delete(kind cluster.Kind, o cluster.Object, summary string) {
	step := ph.NewStep(plan.Delete, kind, o, summary)
	before, err := cluster.ToMap(Latest(ph.Draft, o))
	ph.Failed(err)
	step.Before = before
	ph.Steps = append(ph.Steps, step)
	ph.Modified = append(ph.Modified, o)
	ph.Deleted.Insert(step.Object)
}

// addWrite adds a Create or Patch step, and applies it to the simulation.
func (ph *Phase) addWrite(kind cluster.Kind, step plan.Step) {
	ph.Steps = append(ph.Steps, step)
	if o, err := kind.FromMap(step.After); !ph.Failed(err) {
		ph.Predict(o)
	}
}

// updateOwnership extends an edit so that it keeps oc-infra's own labels and annotations correct. The first patch of an object
// removes any that were copied from another object. A MachineSet gets the written-on annotation, which proves that the rest are
// not copies, and loses it together with the last of them.
func (ph *Phase) updateOwnership(o cluster.Object, result *edit.Result) {
	ref := cluster.RefOf(o)
	if actual := ph.copies[ref]; actual != nil && ph.predicted[ref] == nil {
		// result.After lacks the copied metadata, so a patch from the actual object removes it.
		before, err := cluster.ToMap(actual)
		ph.Failed(err)
		result.Before = before
	}
	if ref.GroupKind() != cluster.MachineSets.GroupKind() {
		return
	}
	path := edit.Annotation(v1alpha1.BindingAnnotation).Path
	if pool.HasOwnMetadata(&unstructured.Unstructured{Object: result.After}) {
		ph.Failed(unstructured.SetNestedField(result.After, pool.WrittenOnHash(o), path...))
	} else {
		unstructured.RemoveNestedField(result.After, path...)
	}
}

// AddForecast adds a result to the plan's forecast, which keeps one result for each workload. It warns if the result is uncertain.
func (ph *Phase) AddForecast(r forecast.Result) {
	if r.Uncertain && !r.SizeUnknown && r.Placed == r.Pods {
		f := audit.PlacementUnschedulable.On(r.Workload, "Whether its pods fit depends on which nodes the scheduler picks, so one may stay Pending.",
			finding.Advice("Add a node, or use larger ones, to leave some capacity to spare."))
		f.Severity = finding.Warning
		ph.Report(f)
	}
	i := slices.IndexFunc(ph.Plan.Forecast, func(earlier forecast.Result) bool { return earlier.Workload == r.Workload })
	if i < 0 {
		ph.Plan.Forecast = append(ph.Plan.Forecast, r)
		return
	}
	if supersedes(r, ph.Plan.Forecast[i]) {
		ph.Plan.Forecast[i] = r
	}
}

// supersedes reports whether the later of two results for one workload is the one to show. The first result with unschedulable
// pods wins, then an uncertain result, then the result with more pods, and then the later result.
func supersedes(later, earlier forecast.Result) bool {
	switch {
	case earlier.Placed < earlier.Pods:
		return false
	case later.Placed < later.Pods:
		return true
	case later.Uncertain != earlier.Uncertain:
		return later.Uncertain
	}
	return later.Pods >= earlier.Pods
}
