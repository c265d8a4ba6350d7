package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/infranodes/oc-infra/api/v1alpha1"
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
	// written is when the object was as before again, and recovered says that its pods are too.
	written   time.Time
	recovered bool
}

// RollBack reports whether a move must be undone before the run ends with this failure. If so, the next calls of
// Advance do that, and then return the failure. The plan may be nil.
func (r *Runner) RollBack(p *plan.Plan, cause *Failure) bool {
	mayNotWrite := cause.unreachable || slices.Contains([]Reason{Interrupted, Busy, LeaseLost, Unauthorized}, cause.Reason)
	if p == nil || r.retreat != nil || mayNotWrite {
		return false
	}
	// That need not be in the phase that failed: a node that goes down under a moving router fails the nodes' gate first.
	for i := range p.Phases {
		if phase := &p.Phases[i]; r.needsRollback(p, phase, cause) {
			r.retreat = &retreat{phase: idOf(phase), cause: cause, patches: slices.Clone(r.history.patches[idOf(phase)]), began: time.Now()}
			r.plan = p
			r.emit(Event{Kind: PuttingBack, Stage: phase.Stage, Name: phase.Title(), Message: cause.Cause})
			return true
		}
	}
	return false
}

func (r *Runner) needsRollback(p *plan.Plan, phase *plan.Phase, cause *Failure) bool {
	id := idOf(phase)
	ours := r.history.rollsBack.Has(id) && len(r.history.patches[id]) > 0
	unfinished := phase.RollBackIfStuck && len(phase.Steps) == 0 && phase.Gate.State != plan.Passed
	switch {
	case didNotHold(id, cause):
		return ours || cause.Reason == Undone && len(phase.RollbackSteps) > 0
	case ours && !r.passed.Has(id) && cause.Reason == Unplanned:
		// The plan is older than the cluster, so its gate says nothing.
		return r.rollingOut(id) != nil
	case ours && !r.passed.Has(id):
		return unfinished || len(phase.Steps) > 0 && r.rollingOut(id) != nil
	}
	// An earlier run made the move.
	return unfinished && phase == p.Next() && len(phase.RollbackSteps) > 0 && (phase.Gate.State >= plan.Stuck || cause.Reason == TimedOut)
}

// didNotHold reports whether the failure is that this phase's write was altered or undone. Part of it may remain, such
// as a selector without its toleration.
func didNotHold(id phaseID, cause *Failure) bool {
	return (cause.Reason == Altered || cause.Reason == Undone) && id == phaseID{cause.Stage, cause.Name}
}

// isRecordedMove reports whether a step patches a component's placement and records what it replaced.
func (r *Runner) isRecordedMove(id phaseID, step plan.Step) bool {
	record, _, _ := unstructured.NestedString(step.Body, "metadata", "annotations", v1alpha1.UndoAnnotation)
	_, isComponent := r.instance(r.planned, id)
	return step.Action == plan.Patch && record != "" && isComponent
}

func (r *Runner) putBack(ctx context.Context) (Status, error) {
	id := r.retreat.phase
	status := Status{Stage: id.stage, Name: id.name}
	// The run's own patches can be undone even when the cluster can no longer be planned.
	var phase plan.Phase
	if p, err := r.replan(); err != nil && len(r.retreat.patches) == 0 {
		return Status{}, err
	} else if err == nil && find(p, id) != nil {
		phase = *find(p, id)
	}
	// The move is to do again, so a write of ours whose answer was lost has undone it, or someone else has.
	if !didNotHold(id, r.retreat.cause) && r.rollingOut(id) == nil && slices.ContainsFunc(phase.Steps, func(step plan.Step) bool { return step.Action == plan.Patch }) {
		r.retreat.written = time.Now()
		return status, nil
	}
	steps, err := inverse(r.retreat.patches, r.mirror.Snapshot())
	if err != nil {
		return Status{}, &Failure{Reason: Rejected, Cause: err.Error()}
	}
	if len(steps) == 0 {
		steps = phase.RollbackSteps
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
	r.retreat.written = time.Now()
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
	id := r.retreat.phase
	status := Status{Stage: id.stage, Name: id.name, Retry: r.timings.Poll}
	if service := r.rollingOut(id); service != nil {
		status.Message = service.String() + " has not finished rolling back"
		return status, nil
	}
	// After an altered write, the rollback follows so soon that the component's operator may have seen neither.
	if didNotHold(id, r.retreat.cause) && time.Since(r.retreat.written) < r.timings.Poll {
		status.Message = "giving the cluster's operators time to react"
		return status, nil
	}
	r.retreat.recovered = true
	return Status{}, r.retreat.cause
}

// instance returns the component instance that a phase moves.
func (r *Runner) instance(s *cluster.Snapshot, id phaseID) (component.Instance, bool) {
	for _, in := range component.Instances(s, r.plan.Layout.Components) {
		if in.Name == id.name {
			return in, true
		}
	}
	return component.Instance{}, false
}

// rollingOut returns the first workload of a phase's component that has not finished its rollout, or nil.
func (r *Runner) rollingOut(id phaseID) *Service {
	s := r.mirror.Snapshot()
	in, found := r.instance(s, id)
	if !found {
		return nil
	}
	for _, w := range in.Workloads(s) {
		if w.Ref().Kind != cluster.CronJobs.Kind && !w.RolledOut() {
			return &Service{w.Ref(), readyPods(s, w), w.Replicas}
		}
	}
	return nil
}

// adviseRevert adds the way back to the advice of a run that rolled a move back, or leaves a router half moved.
func (r *Runner) adviseRevert(failure *Failure) {
	if r.plan == nil {
		return
	}
	for _, phase := range r.plan.Phases {
		id := idOf(&phase)
		written := r.history.rollsBack.Has(id) && len(r.history.patches[id]) > 0 && !r.passed.Has(id)
		if written || r.retreat != nil && r.retreat.phase == id || len(phase.RollbackSteps) > 0 && r.rollingOut(id) != nil {
			failure.Next = strings.TrimSpace(fmt.Sprintf("If %s does not stay Ready, `%s` restores the placement that it had before oc-infra.\n%s",
				id.name, revertCommand(id.name), failure.Next))
		}
	}
}

func revertCommand(instance string) string {
	return phrase.Command("oc", "infra", "revert", "--only", instance)
}

// conclude makes the failure that began the retreat the run's own, with word of how the retreat ended.
func (t *retreat) conclude(end *Failure) {
	failure := *t.cause
	switch {
	case t.recovered:
		failure.PutBack = t.phase.name + " has its former placement again, and all its pods are Ready"
	case !t.written.IsZero():
		failure.PutBack = fmt.Sprintf("%s has its former placement again, but %s", t.phase.name, end.Cause)
	default:
		failure.PutBack = fmt.Sprintf("%s could not be put back (%s); run `%s`", t.phase.name, end.Cause,
			revertCommand(t.phase.name))
	}
	*end = failure
}
