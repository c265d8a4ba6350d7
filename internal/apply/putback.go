package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/internal/cluster"
	"github.com/infranodes/oc-infra/internal/component"
	"github.com/infranodes/oc-infra/internal/edit"
	"github.com/infranodes/oc-infra/internal/phrase"
	"github.com/infranodes/oc-infra/internal/plan"
)

// retreat is the undoing of a move that has stalled where that cuts users off.
type retreat struct {
	phase phaseID
	// cause is what the run will end with.
	cause *Failure
	// patches are this run's own in the phase, if it made any.
	patches []plan.Step
	began   time.Time
	// written says that the object is as it was, and recovered that its pods are too.
	written, recovered bool
}

// beginRetreat reports whether there is a move to put back before the run ends with this failure. That need not be in
// the phase that failed: a node that goes down under a moving router fails the gate of the nodes first.
func (r *Runner) beginRetreat(p *plan.Plan, cause *Failure) bool {
	next := p.Next()
	for i := range p.Phases {
		phase := &p.Phases[i]
		stalled := phase.PutBack && len(phase.Steps) == 0 && phase.Gate.State != plan.Passed
		ours := len(r.history.patches[idOf(phase)]) > 0 && !r.passed.Has(idOf(phase))
		if stalled && (ours || phase == next && len(phase.Fallback) > 0) {
			r.retreat = &retreat{phase: idOf(phase), cause: cause, patches: slices.Clone(r.history.patches[idOf(phase)]), began: time.Now()}
			r.emit(Event{Kind: PuttingBack, Stage: phase.Stage, Name: phase.Name, Message: cause.Cause})
			return true
		}
	}
	return false
}

func (r *Runner) putBack(ctx context.Context, p *plan.Plan) (Status, error) {
	id := r.retreat.phase
	status := Status{Stage: id.stage, Name: id.name}
	phase := find(p, id)
	// The move is to do again, so a write of ours whose answer was lost has undone it, or someone else has.
	if phase == nil || slices.ContainsFunc(phase.Steps, func(step plan.Step) bool { return step.Action == plan.Patch }) {
		r.retreat.written = true
		return status, nil
	}
	steps, err := inverse(r.retreat.patches, r.planned)
	if err != nil {
		return Status{}, &Failure{Reason: Rejected, Cause: err.Error()}
	}
	if len(steps) == 0 {
		steps = phase.Fallback
	}
	if waiting, err := r.takeLease(ctx); err != nil || waiting.Retry > 0 {
		return waiting, err
	}
	for _, step := range steps {
		if err := r.write(ctx, id, step); errors.Is(err, errReplan) {
			status.Retry = r.timings.Debounce
			return status, nil
		} else if err != nil {
			return Status{}, err
		}
	}
	r.retreat.written = true
	return status, nil
}

// inverse returns the steps that undo these patches, and nothing that others have changed since. The undo record would
// go further back, to before any earlier run.
func inverse(patches []plan.Step, s *cluster.Snapshot) ([]plan.Step, error) {
	var steps []plan.Step
	for _, step := range slices.Backward(patches) {
		current := s.Get(step.Object)
		if current == nil {
			continue
		}
		step.Before, step.After = step.After, step.Before
		body, err := edit.Result{Before: step.Before, After: step.After}.Patch()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", step.Object, err)
		}
		spareOthers(body, step.Before)
		step.Body, step.ResourceVersion, step.Summary = body, current.GetResourceVersion(), "put back as it was before this run"
		steps = append(steps, step)
	}
	return steps, nil
}

// spareOthers has a patch that drops all labels or annotations name the ones that it knows of instead.
func spareOthers(patch, before map[string]any) {
	metadata, _ := patch["metadata"].(map[string]any)
	for _, field := range []string{"labels", "annotations"} {
		if value, found := metadata[field]; found && value == nil {
			known, _, _ := unstructured.NestedMap(before, "metadata", field)
			for key := range known {
				known[key] = nil
			}
			metadata[field] = known
		}
	}
}

func (r *Runner) awaitRecovery() (Status, error) {
	id, s := r.retreat.phase, r.mirror.Snapshot()
	for _, in := range component.Instances(s, r.plan.Layout.Components) {
		if in.Name != id.name {
			continue
		}
		for _, w := range in.Workloads(s) {
			if !w.RolledOut() {
				message := Service{w.Ref(), readyPods(s, w), w.Replicas}.String() + " has not finished rolling back"
				return Status{Stage: id.stage, Name: id.name, Message: message, Retry: r.timings.Poll}, nil
			}
		}
	}
	r.retreat.recovered = true
	return Status{}, r.retreat.cause
}

// conclude makes the failure that began the retreat the run's own, with word of how the retreat ended.
func (t *retreat) conclude(end *Failure) {
	failure := *t.cause
	switch {
	case t.recovered:
		failure.PutBack = t.phase.name + " has its former placement again, and all its pods are Ready"
	case t.written:
		failure.PutBack = fmt.Sprintf("%s has its former placement again, but %s", t.phase.name, end.Cause)
	default:
		failure.PutBack = fmt.Sprintf("%s could not be put back (%s); run `%s`", t.phase.name, end.Cause,
			phrase.Command("oc", "infra", "revert", "--only", t.phase.name))
	}
	*end = failure
}
